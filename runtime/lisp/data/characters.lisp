;;;; Characters, which are Unicode code points.

(defconstant char-code-limit 1114112 "The bound on character codes.")

(defun characterp (object) "Is OBJECT a character?" (characterp object))
(defun code-char (code) "Return the character with the given CODE." (code-char code))

(defun char-code (character)
  "Return the code point of CHARACTER."
  (%id (%check character characterp character)))

(defun char-int (character)
  "Return the code point of CHARACTER."
  (char-code character))

(defun character (designator)
  "Return the character that a character, or a string or symbol of length one, stands for."
  (if (eq (length (string designator)) 1)
      (%ref (string designator) 0)
      (%type-error designator 'character)))

(defun %blank-p (character)
  (or (eq character #\Space) (<= 9 (%id character) 13)))

(defun char-upcase (character)
  "Return CHARACTER in upper case."
  (%recase character t))

(defun char-downcase (character)
  "Return CHARACTER in lower case."
  (%recase character nil))

(defun upper-case-p (character)
  "Is CHARACTER an upper-case letter?"
  (not (eq character (%recase character nil))))

(defun lower-case-p (character)
  "Is CHARACTER a lower-case letter?"
  (not (eq character (%recase character t))))

(defun both-case-p (character)
  "Is CHARACTER a letter that has two cases?"
  (or (upper-case-p character) (lower-case-p character)))

(defun alpha-char-p (character)
  "Is CHARACTER a letter?"
  (alpha-char-p (%check character characterp character)))

(defun alphanumericp (character)
  "Is CHARACTER a letter or a digit?"
  (alphanumericp (%check character characterp character)))

(defun graphic-char-p (character)
  "Is CHARACTER anything but a control character?"
  (or (< 31 (char-code character) 127) (> (char-code character) 159)))

(defun standard-char-p (character)
  "Is CHARACTER a newline or a printing ASCII character?"
  (or (< 31 (char-code character) 127) (eq character #\Newline)))

(defconstant %foreign-zeros (%foreign-zeros) "The codes of the zeros beyond ASCII.")

(defun digit-char-p (character &optional (radix 10))
  "Return the value of CHARACTER as a digit in RADIX, or NIL."
  (%digit-weight (%check character characterp character) (%check-range radix 2 36)))

(defun digit-char (weight &optional (radix 10))
  "Return the digit for WEIGHT in RADIX, or NIL."
  (and (< (%check-natural weight) (%check-range radix 2 36))
       (code-char (+ weight (if (< weight 10) 48 55)))))

;;; Comparison is by code. The functions with words for names ignore case.

(defun %folded-code (character)
  (%id (%recase character nil)))

(defun %compare-characters (test key character more)
  (if (and more (not (cdr more)))
      (funcall test (funcall key character) (funcall key (car more)))
      (%apply test (%map key (cons character more)))))

(defun char= (character &rest more)
  "Are the characters all the same?"
  (%compare-characters '= 'char-code character more))

(defun char-equal (character &rest more)
  "Are the characters all the same, ignoring case?"
  (%compare-characters '= '%folded-code character more))

(defun char/= (character &rest more)
  "Are the characters all different?"
  (%compare-characters '/= 'char-code character more))

(defun char-not-equal (character &rest more)
  "Are the characters all different, ignoring case?"
  (%compare-characters '/= '%folded-code character more))

(defun char< (character &rest more)
  "Are the characters in rising order?"
  (%compare-characters '< 'char-code character more))

(defun char-lessp (character &rest more)
  "Are the characters in rising order, ignoring case?"
  (%compare-characters '< '%folded-code character more))

(defun char> (character &rest more)
  "Are the characters in falling order?"
  (%compare-characters '> 'char-code character more))

(defun char-greaterp (character &rest more)
  "Are the characters in falling order, ignoring case?"
  (%compare-characters '> '%folded-code character more))

(defun char<= (character &rest more)
  "Are the characters never falling?"
  (%compare-characters '<= 'char-code character more))

(defun char-not-greaterp (character &rest more)
  "Are the characters never falling, ignoring case?"
  (%compare-characters '<= '%folded-code character more))

(defun char>= (character &rest more)
  "Are the characters never rising?"
  (%compare-characters '>= 'char-code character more))

(defun char-not-lessp (character &rest more)
  "Are the characters never rising, ignoring case?"
  (%compare-characters '>= '%folded-code character more))

(defun %code-form (test characters)
  `(,test ,@(%map (lambda (form) (if (characterp form) (%id form) `(char-code ,form))) characters)))

(define-compiler-macro char<= (a b &rest more) (%code-form '<= (cdr %form)))
(define-compiler-macro char>= (a b &rest more) (%code-form '>= (cdr %form)))
