;;;; Rounding, divisors and PARSE-INTEGER.

(defconstant most-positive-fixnum 4611686018427387903 "The greatest fixnum, as in SBCL.")
(defconstant most-negative-fixnum -4611686018427387904 "The least fixnum, as in SBCL.")

(%defprimitive %floor (a b)
  (cond ((and (floatp a) (eq b 1)) (let ((whole (%float-to-integer a)))
                                     (if (< a whole) (- whole 1) whole)))
        ((and (%fixnump a) (%fixnump b) (< b 0) (%fixnump (- 0 a)) (%fixnump (- 0 b)))
         (%floor (- 0 a) (- 0 b)))
        ((and (integerp a) (integerp b) (not (eq b 0))) (car (%big-floor a b)))
        ((%check-division a b 'floor))
        ((or (floatp a) (floatp b))
         (let ((quotient (%truncate a b)))
           (if (< (* (signum (- a (* quotient b))) b) 0) (- quotient 1) quotient)))
        (t (%floor (* (numerator a) (denominator b)) (* (denominator a) (numerator b))))))

(%defprimitive mod (a b)
  (cond ((and (integerp a) (integerp b) (not (eq b 0))) (cdr (%big-floor a b)))
        ((%check-division a b 'mod))
        (t (let ((remainder (rem a b)))
             (if (< (* (signum remainder) b) 0) (+ remainder b) remainder)))))

(defun %check-division (a b operator)
  (cond ((not (realp a)) (%type-error a 'real operator))
        ((not (realp b)) (%type-error b 'real operator))
        ((= b 0) (%arithmetic-error 'division-by-zero operator a b))))

(defun %truncate (a b &rest operator)
  (cond ((and (%fixnump a) (%fixnump b) (>= a 0) (> b 0)) (%floor a b))
        ((and (floatp a) (eq b 1)) (%float-to-integer a))
        ((%check-division a b (if operator (car operator) 'truncate)))
        ((or (floatp a) (floatp b)) (%float-to-integer (/ a b)))
        ((eq (< a 0) (< b 0)) (%floor (abs a) (abs b)))
        (t (- 0 (%floor (abs a) (abs b))))))

(defun %ceiling (a b)
  (unless (and (floatp a) (eq b 1))
    (%check-division a b 'ceiling))
  (- 0 (%floor (* -1 a) b)))

(defun %round (a b)
  (let* ((quotient (%truncate a b 'round))
         (excess (- (* 2 (abs (- a (* quotient b)))) (abs b))))
    (cond ((or (< excess 0) (and (= excess 0) (evenp quotient))) quotient)
          ((eq (< a 0) (< b 0)) (+ quotient 1))
          (t (- quotient 1)))))

(defun floor (number &optional (divisor 1))
  "Divide, rounding down. Return the quotient and the remainder."
  (cond ((eq divisor 1) (%with-remainder (%floor number 1) number 1))
        ((and (eq (%kind number) '%bignum) (integerp divisor) (not (eq divisor 0)))
         (let ((parts (%big-floor number divisor)))
           (values (car parts) (cdr parts))))
        (t (values (%floor number divisor) (mod number divisor)))))

(defun %with-remainder (quotient number divisor)
  (values quotient (- number (* quotient divisor))))

(defun ceiling (number &optional (divisor 1))
  "Divide, rounding up. Return the quotient and the remainder."
  (%with-remainder (%ceiling number divisor) number divisor))

(defun truncate (number &optional (divisor 1))
  "Divide, rounding towards zero. Return the quotient and the remainder."
  (%with-remainder (%truncate number divisor) number divisor))

(defun round (number &optional (divisor 1))
  "Divide, rounding to the nearest integer or else the even one. Return the remainder too."
  (%with-remainder (%round number divisor) number divisor))

(define-compiler-macro floor (number divisor)
  (if %one
      `(%floor ,number ,divisor)
      `(%let (%a %b) (,number ,divisor)
         (if (%fixnump %a) (values (%floor %a %b) (mod %a %b)) (funcall 'floor %a %b)))))

(define-compiler-macro truncate (number divisor) (if %one `(%truncate ,number ,divisor) %form))

(defun %float-quotient (rounder number divisor)
  (multiple-value-bind (quotient remainder) (funcall rounder number divisor)
    (values (if (and (eq quotient 0) (floatp remainder)) (* 0.0 number divisor) (float quotient))
            remainder)))

(defun ffloor (number &optional (divisor 1))
  "Like FLOOR, but the quotient is a float."
  (%float-quotient #'floor number divisor))

(defun fceiling (number &optional (divisor 1))
  "Like CEILING, but the quotient is a float."
  (%float-quotient #'ceiling number divisor))

(defun ftruncate (number &optional (divisor 1))
  "Like TRUNCATE, but the quotient is a float."
  (%float-quotient #'truncate number divisor))

(defun fround (number &optional (divisor 1))
  "Like ROUND, but the quotient is a float."
  (%float-quotient #'round number divisor))

(defun mod (number divisor)
  "Return the remainder of FLOOR, which has the sign of DIVISOR."
  (mod number divisor))

(defun rem (number divisor)
  "Return the remainder of TRUNCATE, which has the sign of NUMBER."
  (- number (* (%truncate number divisor) divisor)))

(defun evenp (integer)
  "Is INTEGER even?"
  (eq (logand integer 1) 0))

(defun oddp (integer)
  "Is INTEGER odd?"
  (eq (logand integer 1) 1))

(define-compiler-macro evenp (integer) `(eq (logand ,integer 1) 0))
(define-compiler-macro oddp (integer) `(eq (logand ,integer 1) 1))

(defun %gcd (a b)
  (setq b (abs b))
  (%while (> b 0)
    (setq b (mod a (setq a b))))
  (abs a))

(defun gcd (&rest integers)
  "Return the greatest common divisor of INTEGERS."
  (let ((result 0))
    (dolist (integer integers result)
      (setq result (%gcd (%check integer integerp integer) result)))))

(define-compiler-macro gcd (a b)
  `(%let (%a %b) (,a ,b) (if (and (%fixnump %a) (%fixnump %b)) (%gcd %a %b) (funcall 'gcd %a %b))))

(defun lcm (&rest integers)
  "Return the least common multiple of INTEGERS."
  (let ((result 1))
    (dolist (integer integers result)
      (setq result (if (eq integer 0)
                       0
                       (* result (%floor (abs integer) (gcd integer result))))))))

(defun isqrt (integer)
  "Return the greatest integer whose square is at most INTEGER."
  (%check-natural integer)
  (let ((root (if (< integer 4503599627370496)
                  (%whole-part (%math 0 integer))
                  (let ((half (%floor (integer-length integer) 4)))
                    (ash (+ (isqrt (ash integer (* -2 half))) 1) half)))))
    (%while (> (* root root) integer)
      (setq root (%floor (+ root (%floor integer root)) 2)))
    root))

(defun %check-natural (integer &rest operator)
  (if (and (integerp integer) (>= integer 0))
      integer
      (%type-error integer 'unsigned-byte (car operator))))

(define-compiler-macro %check-natural (integer)
  `(%check-natural ,integer ',(%enclosing-operator %scope)))

;;; Parsing

(defun parse-integer (string &key (start 0) end (radix 10) junk-allowed)
  "Return the integer written in STRING, and the index where it ends."
  (let ((plain (and (eq start 0) (not end) (eq radix 10) (eq (%kind string) t)
                    (%parse-fixnum string))))
    (cond (plain (values plain (%size string)))
          ((not (and (%fixnump radix) (<= 2 radix 36))) (%type-error radix '(integer 2 36)))
          (t (%parse-integer (%simple (%check string stringp string))
                             start (%bounds string start end) radix junk-allowed)))))

(defun %parse-integer (text start end radix junk-allowed)
  (let* ((i (%skip-blanks text start end))
         (sign (and (< i end) (%memq (%ref text i) '(#\+ #\-)) (%ref text i)))
         (first (if sign (incf i) i)))
    (%while (and (< i end) (%digit-weight (%ref text i) radix))
      (incf i))
    (let ((value (and (> i first) (* (if (eq sign #\-) -1 1) (%digits-value text first i radix)))))
      (cond (junk-allowed (values value i))
            ((and value (eq (%skip-blanks text i end) end)) (values value end))
            (t (error '%simple-parse-error
                      :format-control (cond ((< i end) "junk in string ~s")
                                            (sign "no digits in string ~s")
                                            (t "no non-whitespace characters in string ~s."))
                      :format-arguments (list text)))))))

(defun %skip-blanks (text start end)
  (%while (and (< start end) (%blank-p (%ref text start)))
    (setq start (+ start 1)))
  start)
