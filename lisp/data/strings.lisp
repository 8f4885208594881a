;;;; Strings.

(defun stringp (object)
  "Is OBJECT a string?"
  (or (eq (%kind object) t) (and (eq (%kind object) '%array) (%vector-of-p t object))))

(defun simple-string-p (object)
  "Is OBJECT a string with no fill pointer?"
  (eq (%kind object) t))

(defun string (designator)
  "Return the string that a string, a symbol or a character stands for."
  (cond ((eq (%kind designator) t) designator)
        ((characterp designator) (%make t designator))
        ((symbolp designator) (symbol-name designator))
        ((stringp designator) (%simple designator))
        (t (%type-error designator '(or string symbol character)))))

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
  (char string index))

(define-compiler-macro char (string index)
  `(%let (%string %i) (,string ,index)
     (if (eq (%kind %string) t) (%ref %string %i) (funcall 'char %string %i))))

(defsetf char %set-aref)
(defsetf schar %set-aref)

(defun %split (text separators &rest drop-empty)
  "Return the parts of TEXT between the characters in the list SEPARATORS."
  (let ((start 0) (end 0) (size (%size text))
        (only (if (cdr separators) nil (%resize (%object t) 1 (car separators)))))
    (%collecting
      (%while (<= start size)
        (setq end (if only (or (%search only text start) size) start))
        (%while (if only nil (and (< end size) (not (%memq (%ref text end) separators))))
          (setq end (+ end 1)))
        (unless (and drop-empty (eq start end))
          (%collect (%extend (%object t) text start end)))
        (setq start (+ end 1))))))

(defun %lines (text)
  (let ((lines (%split text '(#\Newline))))
    (if (eq (%size (car (last lines))) 0) (butlast lines) lines)))

(defun %cut-at (separator text)
  "Return what comes before the first SEPARATOR in TEXT, and what comes after it or else NIL."
  (let ((index (%search separator text 0)))
    (if index (values (%slice text 0 index) (%from text (+ index (%size separator)))) text)))

(defun %joined (strings separator)
  (let ((text (%object t)))
    (%while strings
      (%add text (pop strings))
      (when strings
        (%add text separator)))
    text))

(defun %replace-all (old new text)
  (let ((result (%object t)) (start 0) (found nil))
    (%while (setq found (%search old text start))
      (%add (%extend result text start found) new)
      (setq start (+ found (%size old))))
    (if (eq start 0) text (%extend result text start (%size text)))))

;;; Case

(defun %change-case (string start end function)
  (let ((copy (%from (string string) 0)))
    (setq end (%bounds copy start end))
    (%while (< start end)
      (%set copy start (funcall function (%ref copy start)))
      (setq start (+ start 1)))
    copy))

(defun string-upcase (string &key (start 0) end)
  "Return STRING in upper case."
  (%change-case string start end #'char-upcase))

(defun string-downcase (string &key (start 0) end)
  "Return STRING in lower case."
  (%change-case string start end #'char-downcase))

(defun string-capitalize (string &key (start 0) end)
  "Return STRING with the first letter of each word in upper case, and the others in lower."
  (let ((in-word nil))
    (%change-case string start end
                  (lambda (character)
                    (prog1 (if in-word (char-downcase character) (char-upcase character))
                      (setq in-word (alphanumericp character)))))))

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

(defun %trim-string (bag string left-p right-p)
  (let* ((text (string string)) (bag (%listed bag)) (start 0) (end (%size text)))
    (%while (and left-p (< start end) (%memq (%ref text start) bag))
      (setq start (+ start 1)))
    (%while (and right-p (< start end) (%memq (%ref text (- end 1)) bag))
      (setq end (- end 1)))
    (%slice text start end)))

(defun string-trim (bag string)
  "Return STRING without the characters in BAG at either end."
  (%trim-string bag string t t))

(defun string-left-trim (bag string)
  "Return STRING without the characters in BAG at its start."
  (%trim-string bag string t nil))

(defun string-right-trim (bag string)
  "Return STRING without the characters in BAG at its end."
  (%trim-string bag string nil t))

(defun %trim-blanks (text)
  (let ((start (%skip-blanks text 0 (%size text))) (end (%size text)))
    (%while (and (< start end) (%blank-p (%ref text (- end 1))))
      (setq end (- end 1)))
    (%slice text start end)))

;;; Comparison. The functions with words for names ignore case.

(defun %compare-strings (orders fold-p a i a-end b j b-end)
  "Return the index in A where it parts from B, if their order (-1, 0 or 1) is among ORDERS."
  (let ((shift (- j i)) (end (min a-end (+ i (- b-end j)))))
    (%while (and (< i end)
                 (or (eq (%ref a i) (%ref b (+ i shift)))
                     (and fold-p
                          (eq (%folded-code (%ref a i)) (%folded-code (%ref b (+ i shift)))))))
      (setq i (+ i 1)))
    (let* ((difference (cond ((eq i end) (- (+ a-end shift) b-end))
                             (fold-p (- (%folded-code (%ref a i))
                                        (%folded-code (%ref b (+ i shift)))))
                             (t (- (%id (%ref a i)) (%id (%ref b (+ i shift)))))))
           (order (cond ((< difference 0) -1) ((> difference 0) 1) (t 0))))
      (and (or (eq order (car orders)) (eq order (car (cdr orders)))) i))))

(defun %compare-parts (orders fold-p a b &key (start1 0) end1 (start2 0) end2)
  (%compare-strings orders fold-p
                    a start1 (%bounds a start1 end1) b start2 (%bounds b start2 end2)))

(defmacro %string-order (orders fold-p a b options)
  `(if (and (eq (%kind ,a) t) (eq (%kind ,b) t) (not ,options))
       (%compare-strings ,orders ,fold-p ,a 0 (%size ,a) ,b 0 (%size ,b))
       (apply #'%compare-parts ,orders ,fold-p (string ,a) (string ,b) ,options)))

(defun string= (a b &rest options)
  "Have the strings A and B the same characters?"
  (if options
      (and (%string-order '(0) nil a b options) t)
      (%same-items-p (string a) (string b))))

(defun string-equal (a b &rest options)
  "Have the strings A and B the same characters, ignoring case?"
  (and (%string-order '(0) t a b options) t))

(defun string/= (a b &rest options)
  "If A differs from B, return the index where they part."
  (%string-order '(-1 1) nil a b options))

(defun string-not-equal (a b &rest options)
  "Like STRING/=, ignoring case."
  (%string-order '(-1 1) t a b options))

(defun string< (a b &rest options)
  "If A comes before B, return the index where they part."
  (%string-order '(-1) nil a b options))

(defun string-lessp (a b &rest options)
  "Like STRING<, ignoring case."
  (%string-order '(-1) t a b options))

(defun string> (a b &rest options)
  "If A comes after B, return the index where they part."
  (%string-order '(1) nil a b options))

(defun string-greaterp (a b &rest options)
  "Like STRING>, ignoring case."
  (%string-order '(1) t a b options))

(defun string<= (a b &rest options)
  "If A is not after B, return the index where they part."
  (%string-order '(-1 0) nil a b options))

(defun string-not-greaterp (a b &rest options)
  "Like STRING<=, ignoring case."
  (%string-order '(-1 0) t a b options))

(defun string>= (a b &rest options)
  "If A is not before B, return the index where they part."
  (%string-order '(0 1) nil a b options))

(defun string-not-lessp (a b &rest options)
  "Like STRING>=, ignoring case."
  (%string-order '(0 1) t a b options))
