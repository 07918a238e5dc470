"""Reading files as people write them: text, tables, times and names."""
