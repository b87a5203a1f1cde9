// libpaddle converts an argument with float() and does not check the result. From numpy 2.4 on,
// that conversion fails for an array of one element.
#pragma once

#include "../predictor/redirect.h"
#include "correction.h"

// These are part of Python's stable ABI, so one library serves every Python, without its headers.
extern "C" {
struct _object;
double PyFloat_AsDouble(_object*);
_object* PyErr_Occurred();
void PyErr_Clear();
_object* PyObject_CallMethod(_object*, const char* name, const char* format, ...);
void Py_DecRef(_object*);
}

namespace paddle_kernels::fixes {

inline double ToDouble(_object* argument) {
  double value = PyFloat_AsDouble(argument);
  if (!PyErr_Occurred()) return value;
  PyErr_Clear();
  if (_object* item = PyObject_CallMethod(argument, "item", nullptr)) {
    value = PyFloat_AsDouble(item);
    Py_DecRef(item);
  }
  if (!PyErr_Occurred()) return value;
  PyErr_Clear();
  PADDLE_THROW(common::errors::InvalidArgument(
      "The argument must be a real number, or an array of size 1."));
}

inline void AcceptArraysAsNumbers(void* libpaddle) {
  const char* name = "_ZN6paddle6pybind17PyObject_ToDoubleEP7_object";
  decltype(&ToDouble) original = nullptr;
  Redirector(libpaddle).Redirect(name, ToDouble, original);
  if (!original) throw Missing{name};
}

}  // namespace paddle_kernels::fixes
