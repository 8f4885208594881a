;;;; Rounding, divisors and PARSE-INTEGER.

(defconstant most-positive-fixnum 4611686018427387903 "The greatest fixnum, as in SBCL.")
(defconstant most-negative-fixnum -4611686018427387904 "The least fixnum, as in SBCL.")

;; (%divide 'floor a b) is (floor a b), and %QUOTIENT is the same without the remainder.
(%defprimitive %divide (operator a b) (%refuse operator 'real a b))
(%defprimitive %quotient (operator a b) (%refuse operator 'real a b))
(%defprimitive %floor (a b) (%refuse 'floor 'real a b))

(%deffamily ({name} {way})
    ((floor down) (ceiling up) (truncate "towards zero")
     (round "to the nearest integer or else the even one"))
  (defun {name} (number &optional (divisor 1))
    "Divide, rounding {way}. Return the quotient and the remainder."
    (%divide '{name} number divisor))
  (define-compiler-macro {name} (number &rest divisor) (%division-form %form %one))
  (defun f{name} (number &optional (divisor 1))
    "Like {NAME}, but the quotient is a float."
    (multiple-value-bind (quotient remainder) (%divide '{name} number divisor)
      (values (if (and (eq quotient 0) (floatp remainder)) (* 0.0 number divisor) (float quotient))
              remainder))))

(defun %division-form (form one-value-p)
  (let ((operands (if (cdr (cdr form)) (cdr form) `(,(car (cdr form)) 1))))
    (cond ((cdr (cdr operands)) form)
          ((not one-value-p) `(%divide ',(car form) ,@operands))
          ((eq (car form) 'floor) `(%floor ,@operands))
          (t `(%quotient ',(car form) ,@operands)))))

(%deffamily ({name} {division} {signed})
    ((mod floor divisor) (rem truncate number))
  (%defprimitive {name} (number divisor) (%refuse '{name} 'real number divisor))
  (defun {name} (number divisor)
    "Return the remainder of {DIVISION}, which has the sign of {SIGNED}."
    ({name} number divisor)))

(%deffamily ({name} {parity} {bit})
    ((evenp even 0) (oddp odd 1))
  (defun {name} (integer)
    "Is INTEGER {parity}?"
    (eq (logand integer 1) {bit}))
  (define-compiler-macro {name} (integer) `(eq (logand ,integer 1) {bit})))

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
            ((< stop end) (%fail '%simple-parse-error "junk in string ~s" text))
            ((> stop start) (%fail '%simple-parse-error "no digits in string ~s" text))
            (t (%fail '%simple-parse-error "no non-whitespace characters in string ~s." text))))))

(defun %skip-blanks (text start end)
  (or (%scan-past %blanks text start end) end))
