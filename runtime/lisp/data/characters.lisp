;;;; Characters, which are Unicode code points.

(defconstant char-code-limit 1114112 "The bound on character codes.")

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

(%deffamily ({change} {test} {case} {to} {from})
    ((char-upcase upper-case-p upper t nil) (char-downcase lower-case-p lower nil t))
  (defun {change} (character)
    "Return CHARACTER in {case} case."
    (%recase character {to}))
  (defun {test} (character)
    "Is CHARACTER a letter in {case} case?"
    (not (eq character (%recase character {from})))))

(defun both-case-p (character)
  "Is CHARACTER a letter that has two cases?"
  (or (upper-case-p character) (lower-case-p character)))

(%deffamily ({name} {kind})
    ((alpha-char-p "a letter") (alphanumericp "a letter or a digit"))
  (defun {name} (character)
    "Is CHARACTER {kind}?"
    ({name} (%check character characterp character))))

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

(%deffamily ({name} {folding-name} {test} {order})
    ((char= char-equal = "all the same")
     (char/= char-not-equal /= "all different")
     (char< char-lessp < "in rising order")
     (char> char-greaterp > "in falling order")
     (char<= char-not-greaterp <= "never falling")
     (char>= char-not-lessp >= "never rising"))
  (defun {name} (character &rest more)
    "Are the characters {order}?"
    (%compare-characters '{test} 'char-code character more))
  (defun {folding-name} (character &rest more)
    "Are the characters {order}, ignoring case?"
    (%compare-characters '{test} '%folded-code character more)))

(%deffamily ({test}) (<= >=)
  (define-compiler-macro char{test} (a b &rest more)
    `({test} ,@(%map (lambda (it) (if (characterp it) (%id it) `(char-code ,it))) (cdr %form)))))
