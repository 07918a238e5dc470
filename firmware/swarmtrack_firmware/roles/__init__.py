"""What a board can be: a sensing node, the sink, or a tag."""
