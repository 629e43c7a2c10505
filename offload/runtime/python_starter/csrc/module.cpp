#include <Python.h>

const char *square_on_gpu(long *value);

static PyObject *square(PyObject *, PyObject *number) {
  long value = PyLong_AsLong(number);
  if (PyErr_Occurred()) return nullptr;
  if (const char *fault = square_on_gpu(&value)) return PyErr_Format(PyExc_RuntimeError, "The GPU is not usable: %s", fault);
  return PyLong_FromLong(value);
}

static PyMethodDef methods[] = {{"square", square, METH_O, "Squares an integer on the GPU."}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_gpu", nullptr, 0, methods};

PyMODINIT_FUNC PyInit__gpu() { return PyModuleDef_Init(&definition); }
