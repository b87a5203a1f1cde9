// Paddle's files in this folder reach into CPython's frames, and are the last to be compiled.
#include <Python.h>

// GCC 14 and newer reject this conversion, unless they are told to be permissive.
PyObject* FrameAsObject(PyFrameObject* frame) { return frame; }

// Before C23, which GCC 15 defaults to, empty parentheses leave the parameters open.
PyObject* CallHook(PyObject* (*hook)(), PyObject* frame) { return hook(frame); }
