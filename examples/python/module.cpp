// A Python extension module. It keeps to the stable ABI, so one build serves Python 3.8 and later.
#define Py_LIMITED_API 0x03080000
#include <Python.h>

#include "squares.h"

static PyObject *no_gpu_reason(PyObject *, PyObject *) { return Py_BuildValue("z", why_no_gpu()); }

static PyObject *squares(PyObject *, PyObject *arguments) {
  int count;
  if (!PyArg_ParseTuple(arguments, "i", &count)) return nullptr;
  if (count < 0) return PyErr_Format(PyExc_ValueError, "count is negative");
  PyObject *bytes = PyBytes_FromStringAndSize(nullptr, count * sizeof(long));
  if (!bytes) return nullptr;
  cudaError_t error = compute_squares(reinterpret_cast<long *>(PyBytes_AsString(bytes)), count);
  if (error == cudaSuccess) return bytes;
  Py_DECREF(bytes);
  return PyErr_Format(PyExc_RuntimeError, "%s", cudaGetErrorString(error));
}

static PyMethodDef methods[] = {
    {"why_no_gpu", no_gpu_reason, METH_NOARGS, "None if there is a GPU to run on."},
    {"squares", squares, METH_VARARGS, "The first `count` squares, as the bytes of an array of C longs."},
    {},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "gpu_squares", nullptr, 0, methods};

PyMODINIT_FUNC PyInit_gpu_squares() { return PyModuleDef_Init(&definition); }
