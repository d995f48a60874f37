"""`pagemill check`: tries in small, on each kind of node, what a long run would need."""
