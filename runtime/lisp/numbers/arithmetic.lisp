;;;; Arithmetic and comparison. The machine does the work, on every kind of number. What it declines
;;;; is nearly always an error, which is worded here.

(defun integerp (object)
  "Is OBJECT an integer?"
  (integerp object))

(defun rationalp (object)
  "Is OBJECT an integer or a ratio?"
  (rationalp object))

(defun floatp (object)
  "Is OBJECT a float?"
  (floatp object))

(defun realp (object)
  "Is OBJECT a rational or a float?"
  (realp object))

(defun complexp (object)
  "Is OBJECT a complex number?"
  (complexp object))

(defun numberp (object)
  "Is OBJECT a number?"
  (numberp object))

(defun numerator (rational)
  "Return the numerator of RATIONAL in lowest terms."
  (numerator (%check rational rationalp rational)))

(defun denominator (rational)
  "Return the denominator of RATIONAL in lowest terms."
  (denominator (%check rational rationalp rational)))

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
          (t (error '%simple-storage-condition
                    :format-control "Out of room: the result of ~s does not fit the heap."
                    :format-arguments (list operator))))))

(defun %arithmetic-error (type operator operands)
  (error type :operation operator :operands operands))

(%defprimitive + (a b) (%refuse '+ 'number a b))
(%defprimitive - (a b) (%refuse '- 'number a b))
(%defprimitive * (a b) (%refuse '* 'number a b))
(%defprimitive / (a b) (%refuse '/ 'number a b))
(%defprimitive = (a b) (%refuse '= 'number a b))
(%defprimitive < (a b) (%refuse '< 'real a b))
(%defprimitive > (a b) (%refuse '> 'real a b))
(%defprimitive <= (a b) (%refuse '<= 'real a b))
(%defprimitive >= (a b) (%refuse '>= 'real a b))
(%defprimitive %negate (number) (%refuse '- 'number number))
(%defprimitive abs (number) (%refuse 'abs 'number number))
(%defprimitive complex (real &optional (imaginary 0)) (%refuse 'complex 'real real imaginary))

;;; The same operators on any number of arguments. A compiler macro turns (+ a b c) into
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

(defun * (&optional (a 1) (b 1) &rest more)
  "Return the product of the arguments."
  (%accumulate * (* a b) more))

(defun - (a &rest more)
  "Subtract the other arguments from A, or negate A if there are none."
  (if more (%accumulate - a more) (%negate a)))

(defun / (a &rest more)
  "Divide A by the other arguments, or return its reciprocal if there are none."
  (if more (%accumulate / a more) (/ 1 a)))

(define-compiler-macro + (&rest numbers) (%fold-form %form))
(define-compiler-macro * (&rest numbers) (%fold-form %form))
(define-compiler-macro - (a &rest more) (if more (%fold-form %form) `(%negate ,a)))
(define-compiler-macro / (a &rest more) (if more (%fold-form %form) `(/ 1 ,a)))

(defmacro %in-order (operator)
  "The body of a function of (a &optional (b a b-p) &rest more) that checks their order."
  `(let ((true (or (,operator a b) (not b-p))))
     (%while more
       (unless (,operator b (setq b (pop more)))
         (setq true nil)))
     true))

(defun = (a &optional (b a b-p) &rest more)
  "Are the numbers all equal?"
  (%in-order =))

(defun < (a &optional (b a b-p) &rest more)
  "Do the numbers go up?"
  (%in-order <))

(defun > (a &optional (b a b-p) &rest more)
  "Do the numbers go down?"
  (%in-order >))

(defun <= (a &optional (b a b-p) &rest more)
  "Do the numbers never go down?"
  (%in-order <=))

(defun >= (a &optional (b a b-p) &rest more)
  "Do the numbers never go up?"
  (%in-order >=))

(defun %between-form (form)
  `(%let (%a %b %c) ,(cdr form) (and (,(car form) %a %b) (,(car form) %b %c))))

(define-compiler-macro = (a b c) (%between-form %form))
(define-compiler-macro < (a b c) (%between-form %form))
(define-compiler-macro > (a b c) (%between-form %form))
(define-compiler-macro <= (a b c) (%between-form %form))
(define-compiler-macro >= (a b c) (%between-form %form))

(defun /= (number &rest more)
  "Are the numbers all different?"
  (%check number numberp number)
  (dolist (other more (or (not more) (%apply '/= more)))
    (when (= number other)
      (return nil))))

(define-compiler-macro /= (a b) `(eq (= ,a ,b) nil))

(defun max (number &optional (other number) &rest more)
  "Return the greatest of the numbers."
  (%accumulate max (max number other) more))

(defun min (number &optional (other number) &rest more)
  "Return the least of the numbers."
  (%accumulate min (min number other) more))

(defun %extreme-form (form test)
  (if (cdr (cdr (cdr form)))
      (%fold-form form)
      `(%let (%a %b) ,(cdr form) (if (,test %b %a) %b %a))))

(define-compiler-macro max (a b &rest more) (%extreme-form %form '>))
(define-compiler-macro min (a b &rest more) (%extreme-form %form '<))

(defun 1+ (number)
  "Return NUMBER plus one."
  (+ number 1))

(defun 1- (number)
  "Return NUMBER minus one."
  (- number 1))

(defun zerop (number)
  "Is NUMBER zero?"
  (= number 0))

(defun plusp (number)
  "Is NUMBER above zero?"
  (> number 0))

(defun minusp (number)
  "Is NUMBER below zero?"
  (< number 0))

(define-compiler-macro 1+ (number) `(+ ,number 1))
(define-compiler-macro 1- (number) `(- ,number 1))
(define-compiler-macro zerop (number) `(= ,number 0))
(define-compiler-macro plusp (number) `(> ,number 0))
(define-compiler-macro minusp (number) `(< ,number 0))

(defun abs (number)
  "Return the magnitude of NUMBER."
  (abs number))

(defun signum (number)
  "Return the number of magnitude one in the direction of NUMBER, or zero."
  (if (= number 0) number (/ number (abs number))))
