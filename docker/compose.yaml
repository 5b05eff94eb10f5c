# graphmem on Neo4j. See "Docker" in docs/operations.md.
name: graphmem

x-password: &password ${NEO4J_PASSWORD:?set NEO4J_PASSWORD to a password of at least 8 characters and no slash}

services:
  neo4j:
    image: neo4j:5.26.30-community
    environment:
      # The image splits this at each slash, and stops with "Invalid value for NEO4J_AUTH" at a second.
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to a password of at least 8 characters and no slash}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_browser_remote__content__hostname__whitelist: localhost,127.0.0.1
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      # Browser loads scripts from third parties unless a policy stops it.
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; font-src 'self' data:;
        base-uri 'none'; object-src 'none'; frame-ancestors 'none';
        connect-src 'self' ws://127.0.0.1:7687 ws://localhost:7687
      # Drivers give up on a hung server after twice this.
      NEO4J_server_bolt_connection__keep__alive: 5s
      NEO4J_server_memory_heap_max__size: 1g
      NEO4J_server_memory_pagecache_size: 512m
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j:/data
    healthcheck:
      # A query, because the ports open before the database does.
      test: [CMD-SHELL, 'NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#neo4j/}" cypher-shell "RETURN 1"']
      interval: 15s
      timeout: 15s
      retries: 5
      start_period: 90s
    stop_grace_period: 2m
    restart: unless-stopped

  graphmem:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      GRAPHMEM_STORE: bolt://neo4j:7687
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: *password
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - graphmem:/data
    depends_on:
      neo4j:
        condition: service_healthy
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    stop_grace_period: 40s
    restart: unless-stopped

volumes:
  neo4j:
  graphmem:
