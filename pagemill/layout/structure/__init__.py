"""What only the whole document shows. These passes touch only the blocks that carry cues."""
