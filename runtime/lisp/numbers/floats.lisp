;;;; Floats: conversion to and from exact numbers, and their parts. Every float is a double.

(%defprimitive %parse-float (text))     ; NIL if TEXT spells no float

(defmacro %float (fixnum)
  `(* ,fixnum 1.0))

(defconstant pi 3.141592653589793 "The ratio of a circle's circumference to its diameter.")

(defun float (number &optional prototype)
  "Return the float nearest to NUMBER."
  (float number (or prototype 1.0)))

(%defprimitive float (number &optional (prototype 1.0))
  (%check number realp real)
  (%check prototype floatp float)
  (error "The number is too large to be a float: it has about ~d digits."
         (floor (* (integer-length (floor number)) 3) 10)))

(defun scale-float (float power)
  "Return FLOAT times two to the POWER."
  (cond ((= (%check float floatp float) 0) float)
        ((> (abs (%check power integerp integer)) 1000)
         (scale-float (scale-float float (%floor power 2)) (- power (%floor power 2))))
        (t (* float (%pow 2.0 power)))))

(defun integer-decode-float (float)
  "Return the significand of FLOAT as an integer, its exponent of two, and its sign."
  (let* ((bits (%id (%check float floatp float)))
         (field (logand (%floor bits 4503599627370496) 2047))
         (fraction (logand bits 4503599627370495)))
    (values (if (eq field 0) fraction (+ fraction 4503599627370496))
            (- (max field 1) 1075)
            (if (< bits 0) -1 1))))

(defun decode-float (float)
  "Return the significand of FLOAT between a half and one, its exponent of two, and its sign."
  (multiple-value-bind (significand exponent sign) (integer-decode-float float)
    (let ((length (integer-length significand)))
      (values (scale-float (float significand) (- length))
              (if (eq length 0) 0 (+ exponent length))
              (float sign)))))

(defun float-sign (float &optional (magnitude 1))
  "Return MAGNITUDE with the sign of FLOAT."
  (* (nth-value 2 (integer-decode-float float)) (abs (float magnitude))))

(defun float-radix (float) "Return two, the base of floats." (and (%check float floatp float) 2))
(defun float-digits (float) "Return 53, the bits in a float." (and (%check float floatp float) 53))

(defun float-precision (float)
  "Return how many significant bits FLOAT has."
  (integer-length (integer-decode-float float)))

(defun rational (number)
  "Return the rational that is exactly NUMBER."
  (rational number))

(%defprimitive rational (number) (%type-error number 'real 'rational))

(defun rationalize (number)
  "Return the simplest rational that rounds to NUMBER."
  (cond ((or (not (floatp number)) (= number (ftruncate number))) (rational number))
        ((< number 0) (- (rationalize (- number))))
        (t (let ((slack (expt 2 (- (nth-value 1 (integer-decode-float number)) 1))))
             (%simplest-between (- (rational number) slack) (+ (rational number) slack))))))

(defun %simplest-between (low high)
  (if (< (ceiling low) high)
      (values (ceiling low))
      (let ((whole (- (ceiling low) 1)))
        (+ whole (/ (%simplest-between (/ (- high whole)) (/ (- low whole))))))))

;;; The limits. Short and single floats have those of 32 bits, although they are kept as doubles.

(%deffamily ({type} {most} {least} {normal})
    ((double-float 1.7976931348623157e308 5e-324 2.2250738585072014e-308)
     (long-float 1.7976931348623157e308 5e-324 2.2250738585072014e-308)
     (single-float 3.4028235e38 1.4012985e-45 1.1754944e-38)
     (short-float 3.4028235e38 1.4012985e-45 1.1754944e-38))
  (defconstant most-positive-{type} {most} "The greatest.")
  (defconstant most-negative-{type} -{most} "The least.")
  (defconstant least-positive-{type} {least} "The least above zero.")
  (defconstant least-negative-{type} -{least} "The greatest below zero.")
  (defconstant least-positive-normalized-{type} {normal} "Nearest to zero.")
  (defconstant least-negative-normalized-{type} -{normal} "Nearest to zero."))

(%deffamily ({type} {gain} {loss})
    ((double-float 1.1102230246251568e-16 5.551115123125784e-17)
     (long-float 1.1102230246251568e-16 5.551115123125784e-17)
     (single-float 5.960465e-8 2.9802326e-8)
     (short-float 5.960465e-8 2.9802326e-8))
  (defconstant {type}-epsilon {gain} "The least that 1.0 can gain.")
  (defconstant {type}-negative-epsilon {loss} "The least that 1.0 can lose."))
