"""Reading a table or a JSON file as observations, one for each row."""
