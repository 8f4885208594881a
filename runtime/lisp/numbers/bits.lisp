;;;; Bits. The machine has AND, OR, XOR and shifts, and the rest follows from those.
;;;; LOGAND, LOGIOR and LOGXOR are with their like in arithmetic.lisp.

(%defprimitive ash (integer count)
  (if (and (integerp count) (not (%fixnump count)) (or (< count 0) (eq integer 0)))
      (ash integer most-negative-fixnum)
      (%refuse 'ash 'integer integer count)))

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

(%deffamily ({operation} {code})
    ((clr 0) (set 1) (1 2) (2 3) (c1 4) (c2 5) (and 6) (ior 7) (xor 8) (eqv 9) (nand 10) (nor 11)
     (andc1 12) (andc2 13) (orc1 14) (orc2 15))
  (defconstant boole-{operation} {code} "An operation for BOOLE."))

(defun logbitp (index integer)
  "Is bit number INDEX of INTEGER set?"
  (oddp (ash integer (- 0 (%check-natural index)))))

(%deffamily ({name} {which})
    ((logcount "of INTEGER differ from its sign") (integer-length "INTEGER needs, beside its sign"))
  (%defprimitive {name} (integer) (%refuse '{name} 'integer integer))
  (defun {name} (integer)
    "Return how many bits {which}."
    ({name} integer)))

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
