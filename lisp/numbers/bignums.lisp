;;;; Integers beyond 64 bits. All of this is a hot path. One primitive does the inner loops:
;;;;   (%add-row sum offset row factor radix)
;;;; adds FACTOR times the digits of ROW to those of SUM from OFFSET on, and returns the carry.

(%defrecord %bignum
  %bignum-sign                          ; 1 or -1
  %bignum-digits)                       ; a vector in base 2^62, least significant first

(%defprimitive %add-row (sum offset row factor radix))

(defconstant %base 4611686018427387904)

(defmacro %bignum (sign digits)
  `(%resize (%resize (%object '%bignum) 1 ,sign) 2 ,digits))

(defun %zeros (count)
  (%resize (%object nil) count 0))

(defun %sign (integer)
  (if (%fixnump integer) (if (< integer 0) -1 1) (%bignum-sign integer)))

(defun %magnitude (integer)
  "Return the digits of INTEGER, which must not be changed."
  (cond ((not (%fixnump integer)) (%bignum-digits integer))
        ((eq integer -9223372036854775808) (%make nil 0 2))
        ((< integer 0) (%magnitude (- 0 integer)))
        ((< integer %base) (%resize (%object nil) 1 integer))
        (t (%make nil (- integer %base) 1))))

(defun %trim (digits)
  (let ((size (%size digits)))
    (%while (and (> size 1) (eq (%ref digits (- size 1)) 0))
      (setq size (- size 1)))
    (%resize digits size 0)))

(defun %integer (sign digits)
  "Return the integer with the given SIGN and DIGITS: a fixnum if it fits."
  (let ((size (%size (%trim digits))))
    (cond ((eq size 1) (* sign (%ref digits 0)))
          ((and (eq size 2) (eq (%ref digits 1) 1)) (* sign (+ %base (%ref digits 0))))
          ((and (eq size 2) (eq sign -1) (eq (%ref digits 1) 2) (eq (%ref digits 0) 0))
           -9223372036854775808)
          (t (%bignum sign digits)))))

(defun %compare-digits (a b)
  (let ((i (- (%size a) 1)) (longer (- (%size a) (%size b))))
    (%while (and (eq longer 0) (> i 0) (eq (%ref a i) (%ref b i)))
      (setq i (- i 1)))
    (when (eq longer 0)
      (setq longer (- (%ref a i) (%ref b i))))
    (cond ((< longer 0) -1) ((> longer 0) 1) (t 0))))

(defun %big-compare (a b)
  (cond ((%fixnump a) (- 0 (%sign b)))
        ((or (%fixnump b) (not (eq (%sign a) (%sign b)))) (%sign a))
        (t (* (%sign a) (%compare-digits (%magnitude a) (%magnitude b))))))

(defun %add-to-copy (x y factor)
  "Return the digits of X plus FACTOR times Y, which must not come to less than zero."
  (let* ((sum (%slice x 0 (%size x)))
         (i (%size y))
         (carry (%add-row (if (< (%size x) i) (%resize sum i 0) sum) 0 y factor %base)))
    (%while (if (eq carry 0) nil (< i (%size sum)))
      (setq carry (+ carry (%ref sum i)))
      (%set sum i (mod carry %base))
      (setq carry (%floor carry %base))
      (setq i (+ i 1)))
    (if (eq carry 0) sum (%push carry sum))))

(defun %big-sum (a b b-sign)
  (let ((x (%magnitude a)) (y (%magnitude b)) (sign (%sign a)))
    (setq b-sign (* b-sign (%sign b)))
    (if (or (eq sign b-sign) (>= (%compare-digits x y) 0))
        (%integer sign (%add-to-copy x y (* sign b-sign)))
        (%integer b-sign (%add-to-copy y x -1)))))

(defun %times-digit (bignum digit)
  (%bignum (%bignum-sign bignum)
           (%add-to-copy (%bignum-digits bignum) (%bignum-digits bignum) (- digit 1))))

(defun %multiply-digits (x y)
  (if (< (%size x) (%size y))
      (%multiply-digits y x)
      (let ((product (%zeros (+ (%size x) (%size y)))) (i 0))
        (%while (< i (%size y))
          (%set product (+ i (%size x)) (%add-row product i x (%ref y i) %base))
          (setq i (+ i 1)))
        product)))

(defun %big-product (a b)
  (%integer (* (%sign a) (%sign b)) (%multiply-digits (%magnitude a) (%magnitude b))))

(defun %divide-by-digit (digits divisor)
  "Divide DIGITS by DIVISOR in place, and return the remainder."
  (let ((low (%zeros 1)) (high (%zeros 1)) (i (%size digits)))
    (%while (>= (setq i (- i 1)) 0)
      (%set low 0 (%ref digits i))
      (%set digits i (%add-row low 0 high %base divisor))
      (%set high 0 (%ref low 0)))
    (%ref high 0)))

;; Long division, as in Knuth's algorithm D. With the divisor scaled so that its top digit is large,
;; a guess from the top digits is at most two too high, and adding the divisor back mends that.
(defun %divide-digits (x y)
  "Return (quotient . remainder), both as digits."
  (cond ((< (%compare-digits x y) 0) (cons (%zeros 1) (%from x 0)))
        ((eq (%size y) 1) (let ((quotient (%from x 0)))
                            (cons quotient (%make nil (%divide-by-digit quotient (%ref y 0))))))
        (t (let* ((size (%size y))
                  (scale (%make nil (%floor %base (+ (%ref y (- size 1)) 1))))
                  (rest (%multiply-digits x scale))
                  (divisor (%trim (%multiply-digits y scale)))
                  (i (- (%size rest) size))
                  (quotient (%zeros i)))
             (%while (>= (setq i (- i 1)) 0)
               (let* ((top (%ref rest (+ i size)))
                      (guess (min (- %base 1)
                                  (%add-row (%slice rest (+ i size -1) (+ i size)) 0 (%make nil top)
                                            %base (%ref divisor (- size 1))))))
                 (setq top (+ top (%add-row rest i divisor (- 0 guess) %base)))
                 (%while (< top 0)
                   (setq guess (- guess 1) top (+ top (%add-row rest i divisor 1 %base))))
                 (%set rest (+ i size) top)
                 (%set quotient i guess)))
             (%divide-by-digit (%trim rest) (%ref scale 0))
             (cons quotient rest)))))

(defun %big-floor (a b)
  "Return (quotient . remainder) of two integers, rounding down."
  (let* ((parts (%divide-digits (%magnitude a) (%magnitude b)))
         (quotient (%integer (* (%sign a) (%sign b)) (car parts)))
         (remainder (%integer (%sign a) (cdr parts))))
    (if (or (eq remainder 0) (eq (%sign a) (%sign b)))
        (cons quotient remainder)
        (cons (- quotient 1) (+ remainder b)))))

(defun %rebase (digits from to)
  "Convert DIGITS from one base to another, by Horner's rule."
  (let ((result (%zeros 1)) (i (%size digits)))
    (%while (>= (setq i (- i 1)) 0)
      (let* ((next (%zeros (%size result)))
             (carry (progn (%set next 0 (%ref digits i)) (%add-row next 0 result from to))))
        (%while (> carry 0)
          (%push (mod carry to) next)
          (setq carry (%floor carry to)))
        (setq result next)))
    result))

(defun %chunk-base (radix)
  "Return the greatest power of RADIX that fits one of our digits."
  (let ((power radix))
    (%while (<= power (%floor %base radix))
      (setq power (* power radix)))
    power))

(defun %small-digits (number radix width)
  "Return the digits of a fixnum that is not negative, with leading zeros to fill WIDTH."
  (cond ((and (<= width 1) (eq radix 10)) (%digits number))
        ((and (<= width 1) (< number radix)) (%make t (digit-char number radix)))
        (t (%add (%small-digits (%floor number radix) radix (- width 1))
                 (%small-digits (mod number radix) radix 1)))))

;; Adding the base to a chunk puts a 1 before its leading zeros, so that they are printed.
(defun %bignum-text (digits radix)
  (let* ((base (%chunk-base radix))
         (chunks (%rebase digits %base base))
         (i (- (%size chunks) 1))
         (text (%small-digits (%ref chunks i) radix 1)))
    (%while (>= (setq i (- i 1)) 0)
      (%add text (%from (%small-digits (+ base (%ref chunks i)) radix 1) 1)))
    text))

(defun %integer-text (integer radix)
  (cond ((and (%fixnump integer) (eq radix 10)) (%digits integer))
        ((< integer 0) (%join "-" (%integer-text (- 0 integer) radix)))
        (t (%bignum-text (%magnitude integer) radix))))

(defun %digits-value (text start end radix)
  "Return the integer that the digits of TEXT from START to END stand for."
  (if (<= (- end start) 11)
      (let ((value 0))
        (%while (< start end)
          (setq value (+ (* value radix) (%digit-weight (%ref text start) radix)))
          (setq start (+ start 1)))
        value)
      (let ((chunks (%object nil)))
        (%while (> end start)
          (%push (%digits-value text (max start (- end 11)) end radix) chunks)
          (setq end (- end 11)))
        (%integer 1 (%rebase chunks (expt radix 11) %base)))))
