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

(defconstant most-positive-double-float 1.7976931348623157e308 "The greatest.")
(defconstant most-negative-double-float -1.7976931348623157e308 "The least.")
(defconstant least-positive-double-float 5e-324 "The least above zero.")
(defconstant least-negative-double-float -5e-324 "The greatest below zero.")
(defconstant least-positive-normalized-double-float 2.2250738585072014e-308 "Nearest to zero.")
(defconstant least-negative-normalized-double-float -2.2250738585072014e-308 "Nearest to zero.")
(defconstant double-float-epsilon 1.1102230246251568e-16 "The least that 1.0 can gain.")
(defconstant double-float-negative-epsilon 5.551115123125784e-17 "The least that 1.0 can lose.")

(defconstant most-positive-long-float 1.7976931348623157e308 "The greatest.")
(defconstant most-negative-long-float -1.7976931348623157e308 "The least.")
(defconstant least-positive-long-float 5e-324 "The least above zero.")
(defconstant least-negative-long-float -5e-324 "The greatest below zero.")
(defconstant least-positive-normalized-long-float 2.2250738585072014e-308 "Nearest to zero.")
(defconstant least-negative-normalized-long-float -2.2250738585072014e-308 "Nearest to zero.")
(defconstant long-float-epsilon 1.1102230246251568e-16 "The least that 1.0 can gain.")
(defconstant long-float-negative-epsilon 5.551115123125784e-17 "The least that 1.0 can lose.")

(defconstant most-positive-single-float 3.4028235e38 "The greatest.")
(defconstant most-negative-single-float -3.4028235e38 "The least.")
(defconstant least-positive-single-float 1.4012985e-45 "The least above zero.")
(defconstant least-negative-single-float -1.4012985e-45 "The greatest below zero.")
(defconstant least-positive-normalized-single-float 1.1754944e-38 "Nearest to zero.")
(defconstant least-negative-normalized-single-float -1.1754944e-38 "Nearest to zero.")
(defconstant single-float-epsilon 5.960465e-8 "The least that 1.0 can gain.")
(defconstant single-float-negative-epsilon 2.9802326e-8 "The least that 1.0 can lose.")

(defconstant most-positive-short-float 3.4028235e38 "The greatest.")
(defconstant most-negative-short-float -3.4028235e38 "The least.")
(defconstant least-positive-short-float 1.4012985e-45 "The least above zero.")
(defconstant least-negative-short-float -1.4012985e-45 "The greatest below zero.")
(defconstant least-positive-normalized-short-float 1.1754944e-38 "Nearest to zero.")
(defconstant least-negative-normalized-short-float -1.1754944e-38 "Nearest to zero.")
(defconstant short-float-epsilon 5.960465e-8 "The least that 1.0 can gain.")
(defconstant short-float-negative-epsilon 2.9802326e-8 "The least that 1.0 can lose.")
