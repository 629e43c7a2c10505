"""The stages that do not depend on the compiler. Each file has the settings of one, and what it does."""
