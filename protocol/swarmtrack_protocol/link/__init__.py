"""The network's own layouts, which every scheme shares."""
