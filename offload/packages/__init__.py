"""Release archives, as `scons package` and `scons install` make them."""
