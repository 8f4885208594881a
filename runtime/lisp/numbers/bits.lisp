;;;; Bits. The machine has AND, OR, XOR and shifts, and the rest follows from those.

(%defprimitive logand (a b) (%refuse 'logand 'integer a b))
(%defprimitive logior (a b) (%refuse 'logior 'integer a b))
(%defprimitive logxor (a b) (%refuse 'logxor 'integer a b))
(%defprimitive logcount (integer) (%refuse 'logcount 'integer integer))
(%defprimitive integer-length (integer) (%refuse 'integer-length 'integer integer))

(%defprimitive ash (integer count)
  (if (and (integerp count) (not (%fixnump count)) (or (< count 0) (eq integer 0)))
      (ash integer most-negative-fixnum)
      (%refuse 'ash 'integer integer count)))

(defun logand (&optional (a -1) (b -1) &rest more)
  "Return the bits that are set in all the integers."
  (%accumulate logand (logand a b) more))

(defun logior (&optional (a 0) (b 0) &rest more)
  "Return the bits that are set in any of the integers."
  (%accumulate logior (logior a b) more))

(defun logxor (&optional (a 0) (b 0) &rest more)
  "Return the bits that are set in an odd number of the integers."
  (%accumulate logxor (logxor a b) more))

(define-compiler-macro logand (&rest integers) (%fold-form %form))
(define-compiler-macro logior (&rest integers) (%fold-form %form))
(define-compiler-macro logxor (&rest integers) (%fold-form %form))

(defun lognot (integer)
  "Return INTEGER with every bit flipped."
  (lognot (%check integer integerp integer)))

(define-compiler-macro lognot (integer) `(logxor ,integer -1))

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
  (logcount integer))

(defun integer-length (integer)
  "Return how many bits INTEGER needs, beside its sign."
  (integer-length integer))

(defun ash (integer count)
  "Shift INTEGER left by COUNT bits, or right if COUNT is negative."
  (ash integer count))

(defun byte (size position)
  "Return a specifier for SIZE bits from POSITION up."
  (cons size position))

(defun byte-size (byte) "Return the size of a byte specifier." (car byte))
(defun byte-position (byte) "Return the position of a byte specifier." (cdr byte))

(defun ldb (byte integer)
  "Return the bits of INTEGER that BYTE specifies, shifted down."
  (logand (ash integer (- 0 (cdr byte))) (- (ash 1 (car byte)) 1)))

;; (ldb (byte 8 16) x) becomes (logand (ash x -16) 255).
(define-compiler-macro ldb (byte integer)
  (if (typep byte '(cons (eql byte) (cons (integer 0 128) (cons (integer 0) null))))
      `(logand ,(if (eq (third byte) 0) integer `(ash ,integer ,(- (third byte))))
               ,(- (ash 1 (second byte)) 1))
      %form))

(defun ldb-test (byte integer)
  "Is any bit of INTEGER that BYTE specifies set?"
  (not (eq (ldb byte integer) 0)))

(defun mask-field (byte integer)
  "Return the bits of INTEGER that BYTE specifies, where they are."
  (ash (ldb byte integer) (cdr byte)))

(defun deposit-field (new byte integer)
  "Return INTEGER with the bits that BYTE specifies taken from the same bits of NEW."
  (logxor integer (mask-field byte (logxor integer new))))

(defun dpb (new byte integer)
  "Return INTEGER with the bits that BYTE specifies taken from the low bits of NEW."
  (deposit-field (ash new (cdr byte)) byte integer))
