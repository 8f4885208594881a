;;;; Regular expressions in Perl's syntax, as CL-PPCRE reads it. This file parses a pattern into a
;;;; tree, scanners.lisp compiles the tree, and machine/regex.rs runs the result. A tree is one of:
;;;;
;;;;   (:set ranges)                      one character within one of the (low . high) codes
;;;;   (:sequence tree...)                each in turn
;;;;   (:choice tree...)                  the first with which the rest of the pattern matches
;;;;   (:repeat tree least most greedy-p)
;;;;   (:group tree number)               TREE, whose text is captured
;;;;   (:same number fold-p)              the text that a group has captured
;;;;   (:atomic tree)                     the first way in which TREE matches, and no other
;;;;
;;;; or a test, which takes up no text:
;;;;
;;;;   (:look tree), (:behind tree)       TREE matches from here, or up to here
;;;;   (:not tree)                        TREE does not match
;;;;   (:captured number)                 a group has captured something
;;;;   (:edge ranges sides)               see %REGEX-ANCHOR

(defvar ppcre:*allow-quoting* t "Has no effect: \\Q...\\E always quotes the text within it.")
(defvar ppcre:*allow-named-registers* nil "May (?<name>...) name a group, for \\k<name>?")

(defvar %*groups* nil "The name, or NIL, of each group parsed so far, latest first.")
(defvar %*modes* nil "The letters of the modes in force: i, s, m and x.")

(define-condition ppcre:ppcre-error (simple-error) ())
(define-condition ppcre:ppcre-syntax-error (ppcre:ppcre-error) ())

(defun %regex-fault (in problem)
  (%fail 'ppcre:ppcre-syntax-error "~a at position ~d of the regex ~s."
         problem (%stream-position in) (%stream-text in)))

;;; Sets of characters. A letter beyond ASCII is looked up at its code plus %LETTERS, so that
;;; "any letter" is one range and not seven hundred.

(defconstant %letters 1114112 "One more than the highest code.")
(defconstant %regex-many 2147483647 "More than any code, and than the length of any text.")

(defun %code-ranges (low high)
  (list (cons low high) (cons (+ low %letters) (+ high %letters))))

(defun %other-ranges (ranges)
  "Return in order the ranges of all that is not in RANGES."
  (loop with from = 0 and beyond = (+ %regex-many 1)
        for (low . high) in (sort (acons beyond beyond (copy-list ranges)) #'< :key #'car)
        when (< from low) collect (cons from (- low 1))
        do (setq from (max from (+ high 1)))))

(defun %literal-ranges (low high)
  "Return the ranges for the codes from LOW to HIGH, in both cases if the mode asks for that."
  (append (%code-ranges low high)
          (and (member #\i %*modes*)
               (loop for code from low to (min high 131071) ; no higher code has a case
                     for char = (code-char code)
                     for other = (char-code (if (upper-case-p char)
                                                (char-downcase char)
                                                (char-upcase char)))
                     unless (<= low other high) append (%code-ranges other other)))))

(defun %named-ranges (letter)
  "Return the ranges for \\d, \\w or \\s, or with a capital LETTER for their opposites."
  (case letter
    (#\d (mapcar (lambda (zero) (cons zero (+ zero 9))) (cons 48 %foreign-zeros)))
    (#\w `((65 . 90) (95 . 95) (97 . 122) (,%letters . ,%regex-many) ,@(%named-ranges #\d)))
    (#\s '((9 . 10) (12 . 13) (32 . 32)))
    (t (%other-ranges (%named-ranges (char-downcase letter))))))

(defun %regex-anchor (name)
  "Return an :EDGE. It asks if the characters before and after a position are in a set, and SIDES
has a bit for each answer that it accepts: 1 for neither, 2 before only, 4 after only, 8 both."
  (let ((ranges (%other-ranges (and (find name "^$") '((10 . 10))))))
    (ecase name
      ((#\A #\^) `(:edge ,ranges ,(+ 1 4)))
      ((#\z #\$) `(:edge ,ranges ,(+ 1 2)))
      (#\Z `(:look (:sequence (:repeat (:set ((10 . 10))) 0 1 t) ,(%regex-anchor #\z))))
      (#\b `(:edge ,(%named-ranges #\w) ,(+ 2 4)))
      (#\B `(:edge ,(%named-ranges #\w) ,(+ 1 8))))))

;;; Scraps of text

(defun %regex-until (in closer)
  "Return the text before the next CLOSER, and skip both."
  (prog1 (%take-before closer in)
    (or (%take in) (%regex-fault in (format nil "A ~a is missing" closer)))))

(defun %regex-number (in radix most-digits)
  (let ((number nil))
    (loop repeat most-digits
          while (and (%peek in) (digit-char-p (%peek in) radix))
          do (setq number (+ (* (or number 0) radix) (digit-char-p (%take in) radix))))
    number))

(defun %regex-peek (in)
  "Return the next character that is not in a comment or, in extended mode, a blank."
  (let ((extended (member #\x %*modes*)))
    (loop (cond ((%eat in "(?#") (%regex-until in #\)))
                ((and extended (%eat in "#")) (read-line in nil))
                ((and extended (%peek in) (%blank-p (%peek in))) (%take in))
                (t (return (%peek in)))))))

;;; The grammar

(defun %parse-regex (pattern)
  (when (search "\\Q" pattern)
    (setq pattern (ppcre:regex-replace-all
                   "(?s)\\\\(?:Q(.*?)(?:\\\\E|\\z)|.)" pattern
                   (lambda (escape quoted) (if quoted (ppcre:quote-meta-chars quoted) escape))
                   :simple-calls t)))
  (let* ((in (make-string-input-stream pattern))
         (tree (%regex-choice (%regex-branches in))))
    (if (%peek in) (%regex-fault in "A ) has no ( before it") tree)))

(defun %regex-branches (in)
  (loop for pieces = (loop until (member (%regex-peek in) '(nil #\| #\)))
                           collect (%regex-piece in))
        collect (if (= (length pieces) 1) (first pieces) (cons :sequence pieces))
        while (%eat in "|")))

(defun %regex-choice (branches)
  "Single characters become one set, which can be repeated with no record of each choice."
  (cond ((not (rest branches)) (first branches))
        ((every (lambda (branch) (eq (first branch) :set)) branches)
         `(:set ,(loop for (nil ranges) in branches append ranges)))
        (t (cons :choice branches))))

(defun %regex-piece (in)
  (when (%regex-quantifier in)
    (%regex-fault in "A quantifier has nothing to repeat"))
  (let* ((atom (%regex-atom in))
         (counts (%regex-quantifier in)))
    (if counts
        `(:repeat ,atom ,@counts ,(not (and (%regex-peek in) (%eat in "?"))))
        atom)))

(defun %regex-quantifier (in)
  "Read the least and the most times to repeat, if they come next. Any other { is a character."
  (case (%regex-peek in)
    (#\* (%take in) (list 0 %regex-many))
    (#\+ (%take in) (list 1 %regex-many))
    (#\? (%take in) (list 0 1))
    (#\{ (let* ((start (%stream-position in))
                (least (and (%take in) (%regex-number in 10 18)))
                (most (if (%eat in ",") (or (%regex-number in 10 18) %regex-many) least)))
           (cond ((and least (%eat in "}")) (list least (max least most)))
                 (t (setf (%stream-position in) start) nil))))))

(defun %regex-atom (in)
  (let ((char (%take in)) (multi-line (member #\m %*modes*)))
    (case char
      (#\( (%regex-group in))
      (#\[ (%regex-class in))
      (#\. `(:set ,(%other-ranges (if (member #\s %*modes*) nil '((10 . 10))))))
      (#\^ (%regex-anchor (if multi-line #\^ #\A)))
      (#\$ (%regex-anchor (if multi-line #\$ #\Z)))
      (#\\ (cond ((find (%peek in) "bBAZz") (%regex-anchor (%take in)))
                 ((%eat in "E") '(:sequence))
                 ((%regex-reference in))
                 (t `(:set ,(%item-ranges (%regex-escape in))))))
      (t `(:set ,(%item-ranges (char-code char)))))))

(defun %item-ranges (item)
  (if (listp item) item (%literal-ranges item item)))

(defun %regex-reference (in)
  "Read a back-reference, if one is next. \\10 is one only after ten groups, and otherwise octal."
  (let ((start (%stream-position in)) (fold (and (member #\i %*modes*) t)))
    (cond ((and ppcre:*allow-named-registers* (%eat in "k<"))
           (let ((groups (or (member (%regex-until in #\>) %*groups* :test #'equal)
                             (%regex-fault in "No group has this name"))))
             `(:same ,(length groups) ,fold)))
          ((find (%peek in) "123456789")
           (let ((number (%regex-number in 10 9)))
             (cond ((<= number (max 9 (length %*groups*))) `(:same ,number ,fold))
                   (t (setf (%stream-position in) start) nil)))))))

(defun %regex-escape (in)
  "Read what follows a backslash: a code, or a list of ranges."
  (let* ((octal (%regex-number in 8 3))
         (char (or octal (%take in) (%regex-fault in "A backslash is last"))))
    (case char
      ((#\d #\w #\s #\D #\W #\S) (%named-ranges char))
      (#\a 7) (#\b 8) (#\t 9) (#\n 10) (#\f 12) (#\r 13) (#\e 27)
      (#\c (logxor 64 (char-code (char-upcase (or (%take in) (%regex-fault in "A \\c is last"))))))
      (#\x (if (%eat in "{")
               (char-code (code-char (parse-integer (%regex-until in #\}) :radix 16)))
               (or (%regex-number in 16 2) 0)))
      ;; Other dialects give these a meaning. CL-PPCRE takes them as letters, and fails to match.
      (t (cond (octal (mod octal 256))
               ((find char "pPhHvVRKGXNuk") (%regex-fault in "An escape is not supported"))
               (t (char-code char)))))))

(defun %regex-class (in)
  (flet ((item ()
           (when (and (eq (%peek in) #\[)
                      (ppcre:scan "^.:\\^?[a-z]+:]" (%stream-text in) :start (%stream-position in)))
             (%regex-fault in "POSIX classes are not supported"))
           (let ((char (or (%take in) (%regex-fault in "A ] is missing"))))
             (if (eq char #\\) (%regex-escape in) (char-code char)))))
    (let* ((negated (%eat in "^"))
           (ranges (loop for low = (item)
                         for dash = (and (integerp low) (%eat in "-"))
                         for high = (and dash (not (eq (%peek in) #\])) (item))
                         append (cond ((not dash) (%item-ranges low))
                                      ((listp high) `((45 . 45) ,@(%item-ranges low) ,@high))
                                      ((<= low high) (%literal-ranges low high))
                                      (t (%regex-fault in "A range runs backwards")))
                         until (%eat in "]"))))
      `(:set ,(if negated (%other-ranges ranges) ranges)))))

;;; Parentheses

(defun %regex-inside (in)
  "Read branches up to a closing parenthesis, where any mode that they set comes to an end."
  (let* ((%*modes* %*modes*) (branches (%regex-branches in)))
    (if (%eat in ")") branches (%regex-fault in "A ) is missing"))))

(defun %regex-body (in)
  (%regex-choice (%regex-inside in)))

(defun %regex-group (in)
  (flet ((capture (name)
           (let ((number (length (push name %*groups*))))
             `(:group ,(%regex-body in) ,number))))
    (cond ((not (%eat in "?")) (capture nil))
          ((%regex-look in))
          ((%eat in ">") `(:atomic ,(%regex-body in)))
          ((%eat in "(") (%regex-conditional in))
          ((not (%eat in "<")) (%regex-modes in))
          (ppcre:*allow-named-registers* (capture (%regex-until in #\>)))
          (t (%regex-fault in "A named group needs PPCRE:*ALLOW-NAMED-REGISTERS*")))))

(defun %regex-look (in)
  "Read a look-ahead or a look-behind, if one follows the (? that has been read."
  (cond ((%eat in "=") `(:look ,(%regex-body in)))
        ((%eat in "!") `(:not ,(%regex-body in)))
        ((%eat in "<=") `(:behind ,(%regex-body in)))
        ((%eat in "<!") `(:not (:behind ,(%regex-body in))))))

(defun %regex-conditional (in)
  (let* ((number (%regex-number in 10 9))
         (test (if number
                   (and (plusp number) (%eat in ")") `(:captured ,number))
                   (and (%eat in "?") (%regex-look in)))))
    (destructuring-bind (yes &optional (no '(:sequence)) &rest more) (%regex-inside in)
      (when (or more (not test))
        (%regex-fault in "A conditional takes a number or a look-around, and one or two branches"))
      `(:choice (:sequence ,test ,yes) (:sequence (:not ,test) ,no)))))

(defun %regex-modes (in)
  "Read the rest of (?i-s) or of (?i-s:...)."
  (let ((modes %*modes*) (off nil))
    (loop for char = (%take in)
          do (case char
               ((#\i #\s #\m #\x) (setq modes (if off (remove char modes) (cons char modes))))
               (#\- (setq off t))
               (#\) (setq %*modes* modes) (return '(:sequence)))
               (#\: (return (let ((%*modes* modes)) (%regex-body in))))
               (t (%regex-fault in "This kind of group is not supported"))))))
