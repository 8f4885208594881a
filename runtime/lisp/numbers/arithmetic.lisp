;;;; Arithmetic and comparison. The machine does the work, on every kind of number. What it declines
;;;; is nearly always an error, which is worded here.

(%deffamily ({name}) (numerator denominator)
  (defun {name} (rational)
    "Return the {name} of RATIONAL in lowest terms."
    ({name} (%check rational rationalp rational))))

(defun complex (real &optional (imaginary 0))
  "Return the number REAL + IMAGINARY i."
  (complex real imaginary))

(defun realpart (number)
  "Return the real part of NUMBER."
  (realpart (%check number numberp number)))

(defun imagpart (number)
  "Return the imaginary part of NUMBER."
  (if (complexp number) (imagpart number) (* 0 number)))

(defun conjugate (number)
  "Return NUMBER with its imaginary part negated."
  (if (complexp number) (complex (realpart number) (- (imagpart number))) (realpart number)))

(defun %refuse (operator type &rest operands)
  "Signal why the machine has no result for OPERATOR, whose OPERANDS should be of TYPE."
  (dolist (operand operands)
    (unless (typep operand type)
      (%type-error operand type operator)))
  (let ((inexact-p (some #'floatp (mapcar #'realpart operands))))
    (cond ((and (%memq operator '(/ mod rem floor ceiling truncate round)) (= (second operands) 0))
           (%arithmetic-error (if (and inexact-p (eq operator '/) (= (first operands) 0))
                                  'floating-point-invalid-operation
                                  'division-by-zero)
                              operator operands))
          ((or inexact-p (eq operator 'abs))
           (mapc #'float (mapcar #'realpart operands)) ; one may be too large even to begin with
           (%arithmetic-error 'floating-point-overflow operator operands))
          (t (%fail '%simple-storage-condition
                    "Out of room: the result of ~s does not fit the heap." operator)))))

(defun %arithmetic-error (type operator operands)
  (error type :operation operator :operands operands))

(%defprimitive + (a b) (%refuse '+ 'number a b))
(%defprimitive %negate (number) (%refuse '- 'number number))
(%defprimitive abs (number) (%refuse 'abs 'number number))
(%defprimitive complex (real &optional (imaginary 0)) (%refuse 'complex 'real real imaginary))

;;; Operators on any number of arguments. A compiler macro turns (+ a b c) into
;;; (+ (+ a b) c), and the function serves callers such as APPLY.

(defun %fold-form (form)
  (if (cdr (cdr (cdr form)))
      `(,(car form) (,(car form) ,(car (cdr form)) ,(car (cdr (cdr form))))
        ,@(cdr (cdr (cdr form))))
      form))

(defmacro %accumulate (operator result list)
  "Combine RESULT with each element of LIST in turn, as REDUCE would."
  `(let ((result ,result))
     (%while ,list
       (setq result (,operator result (car ,list)))
       (setq ,list (cdr ,list)))
     result))

(defun + (&optional (a 0) (b 0 b-p) &rest more)
  "Return the sum of the arguments."
  (%accumulate + (if b-p (+ a b) (%check a numberp number)) more))

(define-compiler-macro + (&rest numbers) (%fold-form %form))

(%deffamily ({name} {identity} {type} {result})
    ((* 1 number "the product of the arguments")
     (gcd 0 integer "the greatest common divisor of the integers")
     (logand -1 integer "the bits that are set in all the integers")
     (logior 0 integer "the bits that are set in any of the integers")
     (logxor 0 integer "the bits that are set in an odd number of the integers"))
  (%defprimitive {name} (a b) (%refuse '{name} '{type} a b))
  (defun {name} (&optional (a {identity}) (b {identity}) &rest more)
    "Return {result}."
    (%accumulate {name} ({name} a b) more))
  (define-compiler-macro {name} (&rest numbers) (%fold-form %form)))

(%deffamily ({name} {invert} {doc})
    ((- %negate "Subtract the other arguments from A, or negate A if there are none.")
     (/ "/ 1" "Divide A by the other arguments, or return its reciprocal if there are none."))
  (%defprimitive {name} (a b) (%refuse '{name} 'number a b))
  (defun {name} (a &rest more)
    "{doc}"
    (if more (%accumulate {name} a more) ({invert} a)))
  (define-compiler-macro {name} (a &rest more) (if more (%fold-form %form) `({invert} ,a))))

(%deffamily ({name} {type} {question})
    ((= number "Are the numbers all equal?")
     (< real "Do the numbers go up?")
     (> real "Do the numbers go down?")
     (<= real "Do the numbers never go down?")
     (>= real "Do the numbers never go up?"))
  (%defprimitive {name} (a b) (%refuse '{name} '{type} a b))
  (defun {name} (a &optional (b a b-p) &rest more)
    "{question}"
    (let ((true (or ({name} a b) (not b-p))))
      (%while more
        (unless ({name} b (setq b (pop more)))
          (setq true nil)))
      true))
  (define-compiler-macro {name} (a b c)
    `(%let (%a %b %c) ,(cdr %form) (and ({name} %a %b) ({name} %b %c)))))

(defun /= (number &rest more)
  "Are the numbers all different?"
  (%check number numberp number)
  (dolist (other more (or (not more) (%apply '/= more)))
    (when (= number other)
      (return nil))))

(define-compiler-macro /= (a b) `(eq (= ,a ,b) nil))

(%deffamily ({name} {test} {which})
    ((max > greatest) (min < least))
  (defun {name} (number &optional (other number) &rest more)
    "Return the {which} of the numbers."
    (%accumulate {name} ({name} number other) more))
  (define-compiler-macro {name} (a b &rest more)
    (if more (%fold-form %form) `(%let (%a %b) (,a ,b) (if ({test} %b %a) %b %a)))))

(%deffamily ({name} {operator} {constant} {doc})
    ((1+ + 1 "Return NUMBER plus one.")
     (1- - 1 "Return NUMBER minus one.")
     (zerop = 0 "Is NUMBER zero?")
     (plusp > 0 "Is NUMBER above zero?")
     (minusp < 0 "Is NUMBER below zero?"))
  (defun {name} (number)
    "{doc}"
    ({operator} number {constant}))
  (define-compiler-macro {name} (number) `({operator} ,number {constant})))

(defun abs (number)
  "Return the magnitude of NUMBER."
  (abs number))

(defun signum (number)
  "Return the number of magnitude one in the direction of NUMBER, or zero."
  (if (= number 0) number (/ number (abs number))))
