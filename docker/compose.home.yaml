# graphmem beside Home Assistant, on SQLite. See "Running it for good" in docs/homeassistant.md.
name: graphmem-home

services:
  graphmem:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        EXTRAS: homeassistant,mcp
    command:
      - connect
      - homeassistant
      - ${HASS_URL:?set HASS_URL to the address of Home Assistant as a container reaches it}
      - --serve
      - --host=0.0.0.0
    environment:
      # Years of statistics are sorted in a temporary file, which is too large for a tmpfs.
      TMPDIR: /data
      HASS_TOKEN: ${HASS_TOKEN:?set HASS_TOKEN to a long-lived access token}
    ports:
      - ${GRAPHMEM_HOST:-127.0.0.1}:8000:8000
    volumes:
      - graphmem:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    stop_grace_period: 45s
    restart: unless-stopped

volumes:
  graphmem:
