"""Everything that turns a Report into answers: verdicts, suspects, reviews and the doors to them."""
