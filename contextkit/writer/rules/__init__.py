"""What may change, and how. These modules work on values and touch no file."""
