ask:
  fields:
    question:
      required: true
      example: How long was the heating on yesterday?
      selector:
        text:
    config_entry_id:
      selector:
        config_entry:
          integration: graphmem
