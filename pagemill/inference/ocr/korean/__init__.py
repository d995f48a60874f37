"""Korean on the CPU: one recognizer reads the Hangul, and the default one all the rest."""
