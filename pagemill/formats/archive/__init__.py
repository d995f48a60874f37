"""Archives, whose members are child documents."""
