"""The peak forecast after any day of the month, from all the bars so far."""
