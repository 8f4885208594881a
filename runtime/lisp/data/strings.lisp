;;;; Strings.

(defun stringp (object)
  "Is OBJECT a string?"
  (if (%header-p object) (%vector-of-p t object) (stringp object)))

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

(%deffamily ({name} {upper} {how})
    ((string-upcase t "in upper case")
     (string-downcase nil "in lower case")
     (string-capitalize :capitalize
      "with the first letter of each word in upper case, and the others in lower"))
  (defun {name} (string &key (start 0) end)
    "Return STRING {how}."
    (%change-case string {upper} start end))
  (defun n{name} (string &rest options)
    "Like {NAME}, but STRING is changed."
    (replace string (apply #'{name} string options))))

;;; Trimming

;; The machine takes only simple strings.
(%defprimitive %trim (bag string left-p right-p)
  (%trim (%character-set bag) (string string) left-p right-p))

(%deffamily ({name} {left-p} {right-p} {place})
    ((string-trim t t "either end")
     (string-left-trim t nil "its start")
     (string-right-trim nil t "its end"))
  (defun {name} (bag string)
    "Return STRING without the characters in BAG at {place}."
    (%trim bag string {left-p} {right-p})))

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

(%deffamily ({name} {folding-name} {orders} {relation})
    ((string/= string-not-equal (-1 1) "differs from")
     (string< string-lessp (-1) "comes before")
     (string> string-greaterp (1) "comes after")
     (string<= string-not-greaterp (-1 0) "is not after")
     (string>= string-not-lessp (0 1) "is not before"))
  (defun {name} (a b &rest options)
    "If A {relation} B, return the index where they part."
    (%apply '%string-order `({orders} nil ,a ,b ,@options)))
  (defun {folding-name} (a b &rest options)
    "Like {NAME}, ignoring case."
    (%apply '%string-order `({orders} t ,a ,b ,@options))))
