"""`scons test`: running the tests that a config declares, and reporting on them."""
