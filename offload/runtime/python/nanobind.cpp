// By way of the include path, since the folder that nanobind is installed in must be no part of the result.
#include <nb_combined.cpp>
