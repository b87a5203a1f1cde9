#include <Python.h>

#include "generated.h"

void StandInQr(int m, int n, double* q, double* r);
void StandInSingularValues(int m, int n, double* a, double* values);

template <auto kFunction>
PyObject* Call(PyObject*, PyObject* arguments) {
  int m, n;
  Py_buffer matrix, result;
  if (!PyArg_ParseTuple(arguments, "iiw*w*", &m, &n, &matrix, &result)) return nullptr;
  kFunction(m, n, static_cast<double*>(matrix.buf), static_cast<double*>(result.buf));
  PyBuffer_Release(&matrix);
  PyBuffer_Release(&result);
  Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit_libpaddle() {
  static PyMethodDef methods[] = {{"qr", Call<StandInQr>, METH_VARARGS},
                                  {"singular_values", Call<StandInSingularValues>, METH_VARARGS},
                                  {}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "libpaddle", GENERATED_ON, -1, methods};
  return PyModule_Create(&definition);
}
