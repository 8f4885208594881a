;;;; Powers, logarithms and trigonometry, on real and complex numbers.
;;;; (%math n x) is the kernel's sqrt, exp, log, sin, cos or tan, for n from 0 to 5.

(%defprimitive %math (which x)
  (%arithmetic-error (if (eq which 2) 'division-by-zero 'floating-point-overflow)
                     (nth which '(sqrt exp log sin cos tan)) (list x)))

(%defprimitive %pow (x y)
  (%arithmetic-error (if (= x 0) 'division-by-zero 'floating-point-overflow) 'expt (list x y)))

(%defprimitive %atan (y x))

(defun %times-i (number)
  (complex (- (imagpart number)) (realpart number)))

(defun expt (base power)
  "Return BASE to the POWER, exactly if BASE is rational and POWER is an integer."
  (cond ((not (numberp base)) (%type-error base 'number))
        ((not (integerp power)) (%inexact-power base (%check power numberp number)))
        ((floatp base) (* (if (oddp power) (float-sign base) 1) (%pow (abs base) (float power))))
        ((and (eq power 0) (floatp (realpart base))) (complex 1.0 0.0))
        ((< power 0) (/ 1 (expt base (- 0 power))))
        ((eq base 2) (ash 1 power))
        (t (let ((result 1))
             (%while (progn (when (oddp power)
                              (setq result (* result base)))
                            (> (setq power (%floor power 2)) 0))
               (setq base (* base base)))
             result))))

(defun %inexact-power (base power)
  (cond ((and (realp base) (realp power) (or (>= base 0) (= power (ftruncate power))))
         (%pow (float base) (float power)))
        ((and (realp base) (realp power)) (* (expt (- base) power) (cis (* pi power))))
        ((= base 0) (* base power 0.0))
        (t (exp (* power (log base))))))

(defun sqrt (number)
  "Return the principal square root of NUMBER."
  (cond ((complexp number)
         (let* ((x (float (realpart number))) (y (float (imagpart number)))
                (large (sqrt (/ (+ (abs number) (abs x)) 2)))
                (small (if (= large 0) large (/ (abs y) (* 2 large)))))
           (if (>= x 0) (complex large (float-sign y small)) (complex small (float-sign y large)))))
        ((< number 0) (complex 0 (sqrt (- number))))
        (t (%math 0 (float number)))))

(defun exp (number)
  "Return e to the power NUMBER."
  (if (complexp number)
      (* (exp (realpart number)) (cis (imagpart number)))
      (%math 1 (float number))))

(defun log (number &optional (base nil base-p))
  "Return the logarithm of NUMBER to BASE, or the natural one."
  (cond (base-p (%log-to-base number base))
        ((or (complexp number) (< number 0)) (complex (log (abs number)) (phase number)))
        ((and (rationalp number) (> (integer-length (numerator number)) 1000))
         (let ((excess (- (integer-length (numerator number)) 1000)))
           (+ (log (/ (ash (numerator number) (- excess)) (denominator number)))
              (* excess (log 2)))))
        ((and (rationalp number) (> (integer-length (denominator number)) 1000))
         (- (log (/ number))))
        (t (%math 2 (float number)))))

(defun %log-to-base (number base)
  (if (= base 0)
      0.0
      (/ (log number) (log base))))

(defun phase (number)
  "Return the angle of NUMBER in the complex plane."
  (%atan (if (complexp number) (float (imagpart number)) 0.0) (float (realpart number))))

(defun cis (angle)
  "Return the point of the unit circle at ANGLE."
  (complex (cos (%check angle realp real)) (sin angle)))

(defun sin (angle)
  "Return the sine of ANGLE, in radians."
  (if (complexp angle)
      (complex (* (sin (realpart angle)) (cosh (imagpart angle)))
               (* (cos (realpart angle)) (sinh (imagpart angle))))
      (%math 3 (float angle))))

(defun cos (angle)
  "Return the cosine of ANGLE, in radians."
  (if (complexp angle)
      (complex (* (cos (realpart angle)) (cosh (imagpart angle)))
               (- (* (sin (realpart angle)) (sinh (imagpart angle)))))
      (%math 4 (float angle))))

(defun tan (angle)
  "Return the tangent of ANGLE, in radians."
  (if (complexp angle) (/ (sin angle) (cos angle)) (%math 5 (float angle))))

(defun asin (number)
  "Return the angle whose sine is NUMBER."
  (if (and (realp number) (<= -1 number 1))
      (atan number (sqrt (* (- 1 number) (+ 1 number))))
      (- (%times-i (log (+ (%times-i number) (* (sqrt (- 1 number)) (sqrt (+ 1 number)))))))))

(defun acos (number)
  "Return the angle whose cosine is NUMBER."
  (if (and (realp number) (<= -1 number 1))
      (atan (sqrt (* (- 1 number) (+ 1 number))) number)
      (- (/ pi 2) (asin number))))

(defun atan (y &optional (x 1 x-p))
  "Return the angle of the point (X, Y), or the angle whose tangent is Y."
  (if (and (complexp y) (not x-p))
      (- (%times-i (atanh (%times-i y))))
      (%atan (float y) (float x))))

;; Kahan's two formulas keep their precision near zero, where the plain ones lose it.
(defun %exp-minus-one (x)
  (let ((power (exp x)))
    (cond ((= power 1) (float x))
          ((> (abs x) 1) (- power 1))
          (t (/ (* (- power 1) x) (log power))))))

(defun %log-of-one-plus (x)
  (let ((sum (+ 1.0 x)))
    (if (= sum 1) (* 1.0 x) (/ (* (log sum) x) (- sum 1)))))

(defun sinh (number)
  "Return the hyperbolic sine of NUMBER."
  (if (complexp number)
      (- (%times-i (sin (%times-i number))))
      (/ (- (%exp-minus-one number) (%exp-minus-one (- number))) 2)))

(defun cosh (number)
  "Return the hyperbolic cosine of NUMBER."
  (/ (+ (exp number) (exp (- number))) 2))

(defun tanh (number)
  "Return the hyperbolic tangent of NUMBER."
  (if (and (realp number) (> (abs number) 20))
      (float (signum number))
      (/ (sinh number) (cosh number))))

(defun asinh (number)
  "Return the number whose hyperbolic sine is NUMBER."
  (cond ((complexp number) (- (%times-i (asin (%times-i number)))))
        ((< number 0) (- (asinh (- number))))
        ((> number 1e150) (+ (log number) (log 2)))
        (t (%log-of-one-plus
            (+ number (* number (/ number (+ 1 (abs (complex 1.0 number))))))))))

(defun acosh (number)
  "Return the number whose hyperbolic cosine is NUMBER."
  (if (and (realp number) (< -1 number 1))
      (complex 0 (acos number))
      (* 2 (log (+ (sqrt (/ (+ number 1) 2)) (sqrt (/ (- number 1) 2)))))))

(defun atanh (number)
  "Return the number whose hyperbolic tangent is NUMBER."
  (/ (- (%log-of-one-plus number) (%log-of-one-plus (- number))) 2))
