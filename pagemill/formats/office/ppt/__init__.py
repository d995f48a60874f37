"""What is added to office-oxide for PowerPoint's binary format, which [MS-PPT] describes."""
