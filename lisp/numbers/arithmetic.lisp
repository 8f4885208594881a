;;;; Arithmetic and comparison on every kind of number. The kernel does most fixnums and floats;
;;;; the rest arrives here.

(%defrecord %ratio
  %ratio-numerator
  %ratio-denominator)

(%defrecord %complex
  %complex-real
  %complex-imaginary)

(defun integerp (object)
  "Is OBJECT an integer?"
  (or (%fixnump object) (eq (%kind object) '%bignum)))

(defun rationalp (object)
  "Is OBJECT an integer or a ratio?"
  (or (integerp object) (eq (%kind object) '%ratio)))

(defun floatp (object)
  "Is OBJECT a float?"
  (floatp object))

(defun realp (object)
  "Is OBJECT a rational or a float?"
  (or (%fixnump object) (floatp object) (rationalp object)))

(defun complexp (object)
  "Is OBJECT a complex number?"
  (eq (%kind object) '%complex))

(defun numberp (object)
  "Is OBJECT a number?"
  (or (%fixnump object) (floatp object) (rationalp object) (complexp object)))

(defun numerator (rational)
  "Return the numerator of RATIONAL in lowest terms."
  (if (eq (%kind rational) '%ratio)
      (%ratio-numerator rational)
      (%check rational integerp rational)))

(defun denominator (rational)
  "Return the denominator of RATIONAL in lowest terms."
  (if (eq (%kind rational) '%ratio) (%ratio-denominator rational) (and (numerator rational) 1)))

(defun complex (real &optional (imaginary 0))
  "Return the number REAL + IMAGINARY i."
  (%check real realp real)
  (%check imaginary realp real)
  (cond ((or (floatp real) (floatp imaginary)) (%make '%complex (float real) (float imaginary)))
        ((eq imaginary 0) real)
        (t (%make '%complex real imaginary))))

(defun realpart (number)
  "Return the real part of NUMBER."
  (if (complexp number) (%complex-real number) (%check number numberp number)))

(defun imagpart (number)
  "Return the imaginary part of NUMBER."
  (if (complexp number) (%complex-imaginary number) (* 0 number)))

(defun conjugate (number)
  "Return NUMBER with its imaginary part negated."
  (if (complexp number) (complex (realpart number) (- (imagpart number))) (realpart number)))

(defun %contagion (a b operator)
  "Return the narrowest kind of number that holds both A and B."
  (cond ((and (integerp a) (integerp b)) 'integer)
        ((not (numberp a)) (%type-error a 'number operator))
        ((not (numberp b)) (%type-error b 'number operator))
        ((or (complexp a) (complexp b)) 'complex)
        ((not (or (floatp a) (floatp b))) 'ratio)
        ((not (and (floatp a) (floatp b))) 'float)
        (t (%arithmetic-error 'floating-point-overflow operator a b))))

(defun %arithmetic-error (type operator &rest operands)
  (error type :operation operator :operands operands))

(%defprimitive + (a b)
  (if (and (eq (%kind a) '%bignum) (eq (%kind b) '%bignum) (eq (%bignum-sign a) (%bignum-sign b)))
      (%bignum (%bignum-sign a) (%add-to-copy (%bignum-digits a) (%bignum-digits b) 1))
      (%sum a b 1 '+)))

(%defprimitive - (a b) (%sum a b -1 '-))

(%defprimitive * (a b)
  (cond ((and (eq (%kind a) '%bignum) (%fixnump b) (< 0 b) (< b %base)) (%times-digit a b))
        ((and (integerp a) (integerp b)) (%big-product a b))
        (t (%product a b))))

(%defprimitive / (a b)
  (cond ((and (numberp a) (numberp b) (= b 0))
         (%arithmetic-error (if (and (= a 0) (or (floatp a) (floatp b)))
                                'floating-point-invalid-operation
                                'division-by-zero)
                            '/ a b))
        (t (%quotient a b))))

(defun %sum (a b sign operator)
  (let ((kind (%contagion a b operator)))
    (cond ((eq kind 'integer) (%big-sum a b sign))
          ((eq kind 'float) (+ (float a) (* sign (float b))))
          ((eq kind 'ratio) (%ratio-sum (numerator a) (denominator a)
                                        (* sign (numerator b)) (denominator b)))
          (t (complex (funcall operator (realpart a) (realpart b))
                      (funcall operator (imagpart a) (imagpart b)))))))

(defun %ratio (numerator denominator)
  (if (eq denominator 1) numerator (%make '%ratio numerator denominator)))

;; Knuth's way: the common factors are found among small numbers, before multiplying.
(defun %ratio-sum (a b c d)
  (let* ((common (%gcd b d))
         (top (+ (* a (%floor d common)) (* c (%floor b common))))
         (more (%gcd top common)))
    (if (eq top 0) 0 (%ratio (%floor top more) (* (%floor b common) (%floor d more))))))

(defun %ratio-product (a b c d)
  (let ((x (%gcd a d)) (y (%gcd c b)))
    (%ratio (* (%floor a x) (%floor c y)) (* (%floor b y) (%floor d x)))))

(defun %product (a b)
  (let ((kind (%contagion a b '*)))
    (cond ((eq kind 'float) (* (float a) (float b)))
          ((eq kind 'ratio)
           (%ratio-product (numerator a) (denominator a) (numerator b) (denominator b)))
          ((realp a) (complex (* a (realpart b)) (* a (imagpart b))))
          ((realp b) (* b a))
          (t (complex (- (* (realpart a) (realpart b)) (* (imagpart a) (imagpart b)))
                      (+ (* (realpart a) (imagpart b)) (* (imagpart a) (realpart b))))))))

(defun %quotient (a b)
  (let ((kind (%contagion a b '/)))
    (cond ((eq kind 'float) (/ (float a) (float b)))
          ((eq kind 'complex) (%complex-quotient a b))
          ((< b 0) (/ (- a) (- b)))
          ((eq kind 'integer) (let ((common (%gcd a b)))
                                (%ratio (%floor a common) (%floor b common))))
          (t (%ratio-product (numerator a) (denominator a) (denominator b) (numerator b))))))

;; Smith's way: dividing through by the larger part of B keeps floats from overflowing.
(defun %complex-quotient (a b)
  (let ((x (realpart a)) (y (imagpart a)) (u (realpart b)) (v (imagpart b)))
    (cond ((realp b) (complex (/ x b) (/ y b)))
          ((> (abs u) (abs v)) (let ((r (/ v u)))
                                 (/ (complex (+ x (* y r)) (- y (* x r))) (* u (+ 1 (* r r))))))
          (t (let ((r (/ u v)))
               (/ (complex (+ (* x r) y) (- (* y r) x)) (* v (+ 1 (* r r)))))))))

(defun %compare (a b operator)
  "Return -1, 0 or 1 as A is below, equal to or above B. The comparison is exact."
  (cond ((and (%fixnump a) (%fixnump b)) (cond ((< a b) -1) ((< b a) 1) (t 0)))
        ((not (realp a)) (%type-error a 'real operator))
        ((not (realp b)) (%type-error b 'real operator))
        ((and (integerp a) (integerp b)) (%big-compare a b))
        (t (let ((a (rational a)) (b (rational b)))
             (%compare (* (numerator a) (denominator b)) (* (numerator b) (denominator a))
                       operator)))))

(%defprimitive < (a b) (< (%compare a b '<) 0))
(%defprimitive > (a b) (> (%compare a b '>) 0))
(%defprimitive <= (a b) (<= (%compare a b '<=) 0))
(%defprimitive >= (a b) (>= (%compare a b '>=) 0))

(%defprimitive = (a b)
  (cond ((or (complexp a) (complexp b))
         (and (= (realpart a) (realpart b)) (= (imagpart a) (imagpart b))))
        ((not (numberp a)) (%type-error a 'number '=))
        ((not (numberp b)) (%type-error b 'number '=))
        (t (eq (%compare a b '=) 0))))

;;; The same operators on any number of arguments. A compiler macro turns (+ a b c) into
;;; (+ (+ a b) c), and the function serves callers such as APPLY.

(defun %fold-form (form)
  (if (cdr (cdr (cdr form)))
      `(,(car form) (,(car form) ,(car (cdr form)) ,(car (cdr (cdr form))))
        ,@(cdr (cdr (cdr form))))
      form))

(defun + (&optional (a 0) (b 0 b-p) &rest more)
  "Return the sum of the arguments."
  (setq a (if b-p (+ a b) (%check a numberp number)))
  (%while more (setq a (+ a (pop more))))
  a)

(defun * (&optional (a 1) (b 1) &rest more)
  "Return the product of the arguments."
  (setq a (* a b))
  (%while more (setq a (* a (pop more))))
  a)

(defun - (a &rest more)
  "Subtract the other arguments from A, or negate A if there are none."
  (cond (more (%while more (setq a (- a (pop more)))) a)
        ((floatp a) (* -1 a))
        ((complexp a) (complex (- (realpart a)) (- (imagpart a))))
        (t (- 0 a))))

(defun / (a &rest more)
  "Divide A by the other arguments, or return its reciprocal if there are none."
  (if more
      (progn (%while more (setq a (/ a (pop more)))) a)
      (/ 1 a)))

(define-compiler-macro + (&rest numbers) (%fold-form %form))
(define-compiler-macro * (&rest numbers) (%fold-form %form))
(define-compiler-macro - (&rest numbers) (%fold-form %form))
(define-compiler-macro / (&rest numbers) (%fold-form %form))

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
  (or (not more) (and (notany (lambda (other) (= number other)) more) (%apply '/= more))))

(define-compiler-macro /= (a b) `(eq (= ,a ,b) nil))

(defun max (number &rest more)
  "Return the greatest of the numbers."
  (%check number realp real)
  (%while more
    (setq number (max number (pop more))))
  number)

(defun min (number &rest more)
  "Return the least of the numbers."
  (%check number realp real)
  (%while more
    (setq number (min number (pop more))))
  number)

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
  (cond ((%fixnump number) (if (< number 0) (- 0 number) number))
        ((floatp number) (if (< (%id number) 0) (- number) number))
        ((complexp number) (%hypotenuse (float (realpart number)) (float (imagpart number))))
        ((< number 0) (- 0 number))
        (t number)))

(defun signum (number)
  "Return the number of magnitude one in the direction of NUMBER, or zero."
  (if (= number 0) number (/ number (abs number))))
