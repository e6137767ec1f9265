"""Statistics over stored labels, and the forms they are printed in."""
