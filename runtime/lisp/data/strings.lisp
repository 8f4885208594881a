;;;; Strings.

(defun stringp (object)
  "Is OBJECT a string?"
  (if (%header-p object) (%vector-of-p t object) (stringp object)))

(defun simple-string-p (object)
  "Is OBJECT a string with no fill pointer?"
  (eq (%kind object) t))

(defun string (designator)
  "Return the string that a string, a symbol or a character stands for."
  (cond ((eq (%kind designator) t) designator)
        ((characterp designator) (%push designator (%object t)))
        ((symbolp designator) (symbol-name designator))
        ((stringp designator) (%simple designator))
        (t (%type-error designator '(or string symbol character)))))

(defmacro %text (variable)
  "STRING, with no call in the usual case."
  `(if (eq (%kind ,variable) t) ,variable (string ,variable)))

(defun %repeat (character count)
  (%resize (%object t) (if (< count 0) 0 count) character))

(defun make-string (size &key (initial-element (code-char 0)) element-type)
  "Return a string of SIZE characters."
  (%resize (%object t) size (%check initial-element characterp character)))

(defun char (string index)
  "Return character number INDEX of STRING."
  (aref (%check string stringp string) index))

(defun schar (string index)
  "Return character number INDEX of a simple STRING."
  (char (%check string simple-string-p simple-string) index))

(defsetf char %set-aref)
(defsetf schar %set-aref)

(defun %character-set (sequence)
  "Return the characters of SEQUENCE as a simple string, which is how the machine takes a set."
  (if (eq (%kind sequence) t)
      sequence
      (%sift (%object t) nil most-positive-fixnum 'characterp '%if-not nil sequence)))

(defun %split (text separators &rest drop-empty)
  "Return the parts of TEXT between the characters in the sequence SEPARATORS."
  (let ((parts (%split-at (%character-set separators) text 0 (%size text))))
    (if drop-empty (%without-empty parts) parts)))

(defun %without-empty (parts)
  (%sift nil nil most-positive-fixnum 0 nil 'length parts))

(defun %lines (text)
  (let ((lines (%split text '(#\Newline))))
    (if (eq (%size (car (last lines))) 0) (butlast lines) lines)))

(defun %cut-at (separator text)
  "Return what comes before the first SEPARATOR in TEXT, and what comes after it or else NIL."
  (let ((index (%search separator text 0)))
    (if index (values (%slice text 0 index) (%from text (+ index (%size separator)))) text)))

(defun %joined (strings separator)
  (let ((text (%join (or (pop strings) ""))))
    (dolist (string strings text)
      (%add (%add text separator) string))))

(defun %replace-all (old new text)
  (let ((result (%object t)) (start 0) (found nil))
    (%while (setq found (%search old text start))
      (%add (%extend result text start found) new)
      (setq start (+ found (%size old))))
    (if (eq start 0) text (%extend result text start (%size text)))))

;;; Case

(defun %change-case (string upper start end)
  (let* ((text (%text string)) (copy (%slice text 0 (%size text))))
    (%recase copy upper start (%bounds copy start end))))

(defun string-upcase (string &key (start 0) end)
  "Return STRING in upper case."
  (%change-case string t start end))

(defun string-downcase (string &key (start 0) end)
  "Return STRING in lower case."
  (%change-case string nil start end))

(defun string-capitalize (string &key (start 0) end)
  "Return STRING with the first letter of each word in upper case, and the others in lower."
  (%change-case string :capitalize start end))

(defun nstring-upcase (string &rest options)
  "Like STRING-UPCASE, but STRING is changed."
  (replace string (apply #'string-upcase string options)))

(defun nstring-downcase (string &rest options)
  "Like STRING-DOWNCASE, but STRING is changed."
  (replace string (apply #'string-downcase string options)))

(defun nstring-capitalize (string &rest options)
  "Like STRING-CAPITALIZE, but STRING is changed."
  (replace string (apply #'string-capitalize string options)))

;;; Trimming

;; The machine takes only simple strings.
(%defprimitive %trim (bag string left-p right-p)
  (%trim (%character-set bag) (string string) left-p right-p))

(defun string-trim (bag string)
  "Return STRING without the characters in BAG at either end."
  (%trim bag string t t))

(defun string-left-trim (bag string)
  "Return STRING without the characters in BAG at its start."
  (%trim bag string t nil))

(defun string-right-trim (bag string)
  "Return STRING without the characters in BAG at its end."
  (%trim bag string nil t))

(defconstant %blanks (%list-to-object t (%map 'code-char '(9 10 11 12 13 32))))

(defun %trim-blanks (text)
  (%trim %blanks text t t))

;;; Comparison. The functions with words for names ignore case.

(defmacro %part (string start end)
  "All three are variables."
  `(let ((text (%text ,string)))
     (if (if ,end nil (eq ,start 0)) text (%slice text ,start (%bounds text ,start ,end)))))

(defun %string-order (orders fold-p a b &key (start1 0) end1 (start2 0) end2)
  "Return the index in A where it parts from B, if their order (-1, 0 or 1) is among ORDERS."
  (let ((a (%part a start1 end1)) (b (%part b start2 end2)))
    (when fold-p
      (setq a (string-downcase a) b (string-downcase b)))
    (and (%memq (%text-order a b) orders) (+ start1 (%mismatch a b)))))

(defun string= (a b &key (start1 0) end1 (start2 0) end2)
  "Have the strings A and B the same characters?"
  (equal (%part a start1 end1) (%part b start2 end2)))

(defun string-equal (a b &rest options)
  "Have the strings A and B the same characters, ignoring case?"
  (and (%apply '%string-order `((0) t ,a ,b ,@options)) t))

(defun string/= (a b &rest options)
  "If A differs from B, return the index where they part."
  (%apply '%string-order `((-1 1) nil ,a ,b ,@options)))

(defun string-not-equal (a b &rest options)
  "Like STRING/=, ignoring case."
  (%apply '%string-order `((-1 1) t ,a ,b ,@options)))

(defun string< (a b &rest options)
  "If A comes before B, return the index where they part."
  (%apply '%string-order `((-1) nil ,a ,b ,@options)))

(defun string-lessp (a b &rest options)
  "Like STRING<, ignoring case."
  (%apply '%string-order `((-1) t ,a ,b ,@options)))

(defun string> (a b &rest options)
  "If A comes after B, return the index where they part."
  (%apply '%string-order `((1) nil ,a ,b ,@options)))

(defun string-greaterp (a b &rest options)
  "Like STRING>, ignoring case."
  (%apply '%string-order `((1) t ,a ,b ,@options)))

(defun string<= (a b &rest options)
  "If A is not after B, return the index where they part."
  (%apply '%string-order `((-1 0) nil ,a ,b ,@options)))

(defun string-not-greaterp (a b &rest options)
  "Like STRING<=, ignoring case."
  (%apply '%string-order `((-1 0) t ,a ,b ,@options)))

(defun string>= (a b &rest options)
  "If A is not before B, return the index where they part."
  (%apply '%string-order `((0 1) nil ,a ,b ,@options)))

(defun string-not-lessp (a b &rest options)
  "Like STRING>=, ignoring case."
  (%apply '%string-order `((0 1) t ,a ,b ,@options)))
