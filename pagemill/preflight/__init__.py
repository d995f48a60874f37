"""`pagemill check`: tries on each kind of node, at small scale, what a long run would need."""
