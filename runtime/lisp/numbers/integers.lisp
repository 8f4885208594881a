;;;; Rounding, divisors and PARSE-INTEGER.

(defconstant most-positive-fixnum 4611686018427387903 "The greatest fixnum, as in SBCL.")
(defconstant most-negative-fixnum -4611686018427387904 "The least fixnum, as in SBCL.")

;; (%divide 'floor a b) is (floor a b), and %QUOTIENT is the same without the remainder.
(%defprimitive %divide (operator a b) (%refuse operator 'real a b))
(%defprimitive %quotient (operator a b) (%refuse operator 'real a b))
(%defprimitive %floor (a b) (%refuse 'floor 'real a b))
(%defprimitive mod (number divisor) (%refuse 'mod 'real number divisor))
(%defprimitive rem (number divisor) (%refuse 'rem 'real number divisor))

(defun floor (number &optional (divisor 1))
  "Divide, rounding down. Return the quotient and the remainder."
  (%divide 'floor number divisor))

(defun ceiling (number &optional (divisor 1))
  "Divide, rounding up. Return the quotient and the remainder."
  (%divide 'ceiling number divisor))

(defun truncate (number &optional (divisor 1))
  "Divide, rounding towards zero. Return the quotient and the remainder."
  (%divide 'truncate number divisor))

(defun round (number &optional (divisor 1))
  "Divide, rounding to the nearest integer or else the even one. Return the remainder too."
  (%divide 'round number divisor))

(defun %division-form (form one-value-p)
  (let ((operands (if (cdr (cdr form)) (cdr form) `(,(car (cdr form)) 1))))
    (cond ((cdr (cdr operands)) form)
          ((not one-value-p) `(%divide ',(car form) ,@operands))
          ((eq (car form) 'floor) `(%floor ,@operands))
          (t `(%quotient ',(car form) ,@operands)))))

(define-compiler-macro floor (number &rest divisor) (%division-form %form %one))
(define-compiler-macro ceiling (number &rest divisor) (%division-form %form %one))
(define-compiler-macro truncate (number &rest divisor) (%division-form %form %one))
(define-compiler-macro round (number &rest divisor) (%division-form %form %one))

(defun %float-quotient (operator number divisor)
  (multiple-value-bind (quotient remainder) (%divide operator number divisor)
    (values (if (and (eq quotient 0) (floatp remainder)) (* 0.0 number divisor) (float quotient))
            remainder)))

(defun ffloor (number &optional (divisor 1))
  "Like FLOOR, but the quotient is a float."
  (%float-quotient 'floor number divisor))

(defun fceiling (number &optional (divisor 1))
  "Like CEILING, but the quotient is a float."
  (%float-quotient 'ceiling number divisor))

(defun ftruncate (number &optional (divisor 1))
  "Like TRUNCATE, but the quotient is a float."
  (%float-quotient 'truncate number divisor))

(defun fround (number &optional (divisor 1))
  "Like ROUND, but the quotient is a float."
  (%float-quotient 'round number divisor))

(defun mod (number divisor)
  "Return the remainder of FLOOR, which has the sign of DIVISOR."
  (mod number divisor))

(defun rem (number divisor)
  "Return the remainder of TRUNCATE, which has the sign of NUMBER."
  (rem number divisor))

(defun evenp (integer)
  "Is INTEGER even?"
  (eq (logand integer 1) 0))

(defun oddp (integer)
  "Is INTEGER odd?"
  (eq (logand integer 1) 1))

(define-compiler-macro evenp (integer) `(eq (logand ,integer 1) 0))
(define-compiler-macro oddp (integer) `(eq (logand ,integer 1) 1))

(defun gcd (&optional (a 0) (b 0) &rest more)
  "Return the greatest common divisor of the integers."
  (%accumulate gcd (gcd a b) more))

(%defprimitive gcd (a b) (%refuse 'gcd 'integer a b))
(define-compiler-macro gcd (&rest integers) (%fold-form %form))

(defun lcm (&optional (a 1) (b 1) &rest more)
  "Return the least common multiple of the integers."
  (%accumulate lcm (abs (* a (%floor b (max 1 (gcd a b))))) more))

(defun isqrt (integer)
  "Return the greatest integer whose square is at most INTEGER."
  (if (%fixnump (%check-natural integer))
      (isqrt integer)
      ;; Newton's method, from above, starting at the root of the top half.
      (let* ((half (%floor (integer-length integer) 4))
             (root (ash (+ (isqrt (ash integer (* -2 half))) 1) half)))
        (%while (> (* root root) integer)
          (setq root (ash (+ root (%floor integer root)) -1)))
        root)))

(defun %check-natural (integer &rest operator)
  (if (and (integerp integer) (>= integer 0))
      integer
      (%type-error integer 'unsigned-byte (car operator))))

(define-compiler-macro %check-natural (integer)
  `(%check-natural ,integer ',(%enclosing-operator %scope)))

(defun %check-range (integer low high)
  "Like %CHECK-TYPE, but quick, as it takes no type apart."
  (if (and (%fixnump integer) (<= low integer high))
      integer
      (%check-type integer `(integer ,low ,high))))

;;; Text

(%defprimitive %integer-text (integer radix) (%refuse 'write '(integer 2 36) radix))

;; The integer that TEXT spells from START, or NIL, and where that ends, which is by END.
(%defprimitive %digits-value (text start end radix) (%refuse 'parse-integer '(integer 2 36) radix))

(defun %small-digits (number radix width)
  "Return the digits of NUMBER, which is not negative, with leading zeros to fill WIDTH."
  (%pad (%object t) (%integer-text number radix) width #\0 t))

(defun parse-integer (string &key (start 0) end (radix 10) junk-allowed)
  "Return the integer written in STRING, and the index where it ends."
  (%check string stringp string)
  (let* ((text (%text string))
         (end (%bounds text start end))
         (start (%skip-blanks text start end)))
    (multiple-value-bind (value stop) (%digits-value text start end radix)
      (cond ((or junk-allowed (and value (eq stop end))) (values value stop))
            ((and value (eq (%skip-blanks text stop end) end)) (values value end))
            (t (error '%simple-parse-error
                      :format-control (cond ((< stop end) "junk in string ~s")
                                            ((> stop start) "no digits in string ~s")
                                            (t "no non-whitespace characters in string ~s."))
                      :format-arguments (list text)))))))

(defun %skip-blanks (text start end)
  (%while (and (< start end) (%blank-p (%ref text start)))
    (setq start (+ start 1)))
  start)
