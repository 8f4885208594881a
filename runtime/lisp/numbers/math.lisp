;;;; Powers, logarithms and trigonometry, on real and complex numbers.
;;;; The machine has the real functions, as in (%math 'sin x), and the complex ones follow.

(%defprimitive %math (function x)
  (float (if (realp x) x (%type-error x 'number function)))
  (%arithmetic-error (if (eq function 'log) 'division-by-zero 'floating-point-overflow)
                     function (list x)))

(%defprimitive %pow (x y)
  (%arithmetic-error (if (= x 0) 'division-by-zero 'floating-point-overflow)
                     'expt (list (float x) (float y))))

(%defprimitive %atan (y x) (%refuse 'atan 'real y x 1.0))

(defun %times-i (number)
  (complex (- (imagpart number)) (realpart number)))

(defun expt (base power)
  "Return BASE to the POWER, exactly if BASE is rational and POWER is an integer."
  (cond ((not (numberp base)) (%type-error base 'number))
        ((not (integerp power)) (%inexact-power base (%check power numberp number)))
        ((floatp base) (* (if (oddp power) (float-sign base) 1) (%pow (abs base) power)))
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
         (%pow base power))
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
        (t (%math 'sqrt number))))

(defun exp (number)
  "Return e to the power NUMBER."
  (if (complexp number)
      (* (exp (realpart number)) (cis (imagpart number)))
      (%math 'exp number)))

(defun log (number &optional (base nil base-p))
  "Return the logarithm of NUMBER to BASE, or the natural one."
  (cond (base-p (if (= base 0) 0.0 (/ (log number) (log base))))
        ((or (complexp number) (< number 0)) (complex (log (abs number)) (phase number)))
        ((or (floatp number) (%fixnump number)) (%math 'log number))
        ((> (integer-length (numerator number)) 1000)
         (let ((excess (- (integer-length (numerator number)) 1000)))
           (+ (log (/ (ash (numerator number) (- excess)) (denominator number)))
              (* excess (log 2)))))
        ((> (integer-length (denominator number)) 1000) (- (log (/ number))))
        (t (%math 'log number))))

(defun phase (number)
  "Return the angle of NUMBER in the complex plane."
  (%atan (if (complexp number) (imagpart number) 0) (realpart number)))

(defun cis (angle)
  "Return the point of the unit circle at ANGLE."
  (complex (cos (%check angle realp real)) (sin angle)))

(defun sin (angle)
  "Return the sine of ANGLE, in radians."
  (if (complexp angle)
      (complex (* (sin (realpart angle)) (cosh (imagpart angle)))
               (* (cos (realpart angle)) (sinh (imagpart angle))))
      (%math 'sin angle)))

(defun cos (angle)
  "Return the cosine of ANGLE, in radians."
  (if (complexp angle)
      (complex (* (cos (realpart angle)) (cosh (imagpart angle)))
               (- (* (sin (realpart angle)) (sinh (imagpart angle)))))
      (%math 'cos angle)))

(defun tan (angle)
  "Return the tangent of ANGLE, in radians."
  (if (complexp angle) (/ (sin angle) (cos angle)) (%math 'tan angle)))

(defun asin (number)
  "Return the angle whose sine is NUMBER."
  (if (and (realp number) (<= -1 number 1))
      (%math 'asin number)
      (- (%times-i (log (+ (%times-i number) (* (sqrt (- 1 number)) (sqrt (+ 1 number)))))))))

(defun acos (number)
  "Return the angle whose cosine is NUMBER."
  (if (and (realp number) (<= -1 number 1))
      (%math 'acos number)
      (- (/ pi 2) (asin number))))

(defun atan (y &optional (x 1 x-p))
  "Return the angle of the point (X, Y), or the angle whose tangent is Y."
  (if (and (complexp y) (not x-p))
      (- (%times-i (atanh (%times-i y))))
      (%atan y x)))

(defun sinh (number)
  "Return the hyperbolic sine of NUMBER."
  (if (complexp number)
      (- (%times-i (sin (%times-i number))))
      (%math 'sinh number)))

(defun cosh (number)
  "Return the hyperbolic cosine of NUMBER."
  (/ (+ (exp number) (exp (- number))) 2))

(defun tanh (number)
  "Return the hyperbolic tangent of NUMBER."
  (if (complexp number) (/ (sinh number) (cosh number)) (%math 'tanh number)))

(defun asinh (number)
  "Return the number whose hyperbolic sine is NUMBER."
  (cond ((complexp number) (- (%times-i (asin (%times-i number)))))
        ((> (abs number) 1e150) (* (signum number) (+ (log (abs number)) (log 2))))
        (t (%math 'asinh number))))

(defun acosh (number)
  "Return the number whose hyperbolic cosine is NUMBER."
  (if (and (realp number) (< -1 number 1))
      (complex 0 (acos number))
      (* 2 (log (+ (sqrt (/ (+ number 1) 2)) (sqrt (/ (- number 1) 2)))))))

(defun atanh (number)
  "Return the number whose hyperbolic tangent is NUMBER."
  (if (and (realp number) (< -1 number 1))
      (%math 'atanh number)
      (/ (- (log (+ 1 number)) (log (- 1 number))) 2)))
