;;;; Bits. The other operations follow from LOGAND by arithmetic.

(%defprimitive logand (a b)
  (cond ((not (integerp a)) (%type-error a 'integer 'logand))
        ((not (integerp b)) (%type-error b 'integer 'logand))
        ((< b 0) (if (< a 0)
                     (lognot (logior (lognot a) (lognot b)))
                     (- a (logand a (lognot b)))))
        ((< a 0) (logand b a))
        (t (let* ((x (%magnitude a)) (y (%magnitude b)) (both (%zeros (min (%size x) (%size y)))))
             (dotimes (i (%size both) (%integer 1 both))
               (%set both i (logand (%ref x i) (%ref y i))))))))

(defun logand (&rest integers)
  "Return the bits that are set in all the INTEGERS."
  (reduce (lambda (a b) (logand a b)) integers :initial-value -1))

(defun logior (&rest integers)
  "Return the bits that are set in any of the INTEGERS."
  (reduce (lambda (a b) (logior a b)) integers :initial-value 0))

(defun logxor (&rest integers)
  "Return the bits that are set in an odd number of the INTEGERS."
  (reduce (lambda (a b) (logxor a b)) integers :initial-value 0))

(define-compiler-macro logand (&rest integers) (%fold-form %form))

(define-compiler-macro logior (a b &rest more)
  (if more (%fold-form %form) `(%let (%a %b) (,a ,b) (+ (- %a (logand %a %b)) %b))))

(define-compiler-macro logxor (a b &rest more)
  (if more
      (%fold-form %form)
      `(%let (%a %b) (,a ,b) (%let (%c) ((logand %a %b)) (+ (- %a %c) (- %b %c))))))

(defun lognot (integer)
  "Return INTEGER with every bit flipped."
  (- -1 (%check integer integerp integer)))

(defun logeqv (&rest integers)
  "Return the bits in which the INTEGERS agree."
  (reduce (lambda (a b) (lognot (logxor a b))) integers :initial-value -1))

(defun lognand (a b) "Return the complement of the LOGAND of A and B." (lognot (logand a b)))
(defun lognor (a b) "Return the complement of the LOGIOR of A and B." (lognot (logior a b)))
(defun logandc1 (a b) "Return the bits of B that are not in A." (logand (lognot a) b))
(defun logandc2 (a b) "Return the bits of A that are not in B." (logand a (lognot b)))
(defun logorc1 (a b) "Return the LOGIOR of B and the complement of A." (logior (lognot a) b))
(defun logorc2 (a b) "Return the LOGIOR of A and the complement of B." (logior a (lognot b)))
(defun logtest (a b) "Have A and B a bit in common?" (not (eq (logand a b) 0)))

(defun boole (operation a b)
  "Combine the bits of A and B as OPERATION, one of the BOOLE- constants, says."
  (%check a integerp integer)
  (%check b integerp integer)
  (case (%check-type operation '(mod 16))
    (0 0) (1 -1) (2 a) (3 b) (4 (lognot a)) (5 (lognot b))
    (t (funcall (elt '(logand logior logxor logeqv lognand lognor logandc1 logandc2 logorc1 logorc2)
                     (- operation 6))
                a b))))

(defconstant boole-clr 0 "An operation for BOOLE.")
(defconstant boole-set 1 "An operation for BOOLE.")
(defconstant boole-1 2 "An operation for BOOLE.")
(defconstant boole-2 3 "An operation for BOOLE.")
(defconstant boole-c1 4 "An operation for BOOLE.")
(defconstant boole-c2 5 "An operation for BOOLE.")
(defconstant boole-and 6 "An operation for BOOLE.")
(defconstant boole-ior 7 "An operation for BOOLE.")
(defconstant boole-xor 8 "An operation for BOOLE.")
(defconstant boole-eqv 9 "An operation for BOOLE.")
(defconstant boole-nand 10 "An operation for BOOLE.")
(defconstant boole-nor 11 "An operation for BOOLE.")
(defconstant boole-andc1 12 "An operation for BOOLE.")
(defconstant boole-andc2 13 "An operation for BOOLE.")
(defconstant boole-orc1 14 "An operation for BOOLE.")
(defconstant boole-orc2 15 "An operation for BOOLE.")

(defun logbitp (index integer)
  "Is bit number INDEX of INTEGER set?"
  (oddp (ash integer (- 0 (%check-natural index)))))

(defun logcount (integer)
  "Return how many bits of INTEGER differ from its sign."
  (let ((digits (%magnitude (max integer (lognot integer)))) (count 0))
    (dotimes (i (%size digits) count)
      (let ((digit (%ref digits i)))
        (%while (> digit 0)
          (setq digit (logand digit (- digit 1)) count (+ count 1)))))))

(defvar %*powers-of-two*
    (let ((powers (%make nil 1)))
      (%while (< (%size powers) 63)
        (%push (* 2 (%ref powers (- (%size powers) 1))) powers))
      powers))

(defun integer-length (integer)
  "Return how many bits INTEGER needs, beside its sign."
  (cond ((< (%check integer integerp integer) 0) (integer-length (lognot integer)))
        ((eq integer 0) 0)
        ((< integer %base)
         (let ((length (- (%floor (%id (%float integer)) 4503599627370496) 1022)))
           (if (< integer (%ref %*powers-of-two* (- length 1))) (- length 1) length)))
        (t (let* ((digits (%magnitude integer)) (top (- (%size digits) 1)))
             (+ (* 62 top) (integer-length (%ref digits top)))))))

(defun ash (integer count)
  "Shift INTEGER left by COUNT bits, or right if COUNT is negative."
  (unless (%fixnump integer)
    (%check integer integerp integer))
  (cond ((not (or (%fixnump count) (integerp count))) (%type-error count 'integer))
        ((eq integer 0) 0)
        ((< count -62)
         (let ((digits (%magnitude integer)) (whole (%floor (- 0 count) 62)))
           (cond ((< integer 0) (lognot (ash (lognot integer) count)))
                 ((>= whole (%size digits)) 0)
                 (t (ash (%integer 1 (%from digits whole)) (+ count (* 62 whole)))))))
        ((< count 0) (%floor integer (%ref %*powers-of-two* (- 0 count))))
        ((< count 63) (* integer (%ref %*powers-of-two* count)))
        (t (%integer (%sign integer)
                     (%add (%zeros (%floor count 62)) (%magnitude (ash integer (mod count 62))))))))

(defun byte (size position)
  "Return a specifier for SIZE bits from POSITION up."
  (cons size position))

(defun byte-size (byte) "Return the size of a byte specifier." (car byte))
(defun byte-position (byte) "Return the position of a byte specifier." (cdr byte))

(defun ldb (byte integer)
  "Return the bits of INTEGER that BYTE specifies, shifted down."
  (logand (ash integer (- 0 (cdr byte))) (- (ash 1 (car byte)) 1)))

(defun ldb-test (byte integer)
  "Is any bit of INTEGER that BYTE specifies set?"
  (not (eq (ldb byte integer) 0)))

(defun mask-field (byte integer)
  "Return the bits of INTEGER that BYTE specifies, where they are."
  (ash (ldb byte integer) (cdr byte)))

(defun deposit-field (new byte integer)
  "Return INTEGER with the bits that BYTE specifies taken from the same bits of NEW."
  (+ (- integer (mask-field byte integer)) (mask-field byte new)))

(defun dpb (new byte integer)
  "Return INTEGER with the bits that BYTE specifies taken from the low bits of NEW."
  (deposit-field (ash new (cdr byte)) byte integer))
