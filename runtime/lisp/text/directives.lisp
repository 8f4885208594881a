;;;; FORMAT's directives for text and integers. Each takes the buffer, the directive, its two
;;;; modifiers and its parameters.

(defun %pad (out text width pad left-p)
  (let ((end (+ (%size out) width)))
    (cond ((<= width (%size text)) (%add out text))
          (left-p (%add (%resize out (- end (%size text)) pad) text))
          (t (%resize (%add out text) end pad)))))

(defun %format-object (out directive colon at parameters)
  (let* ((object (%argument))
         (escape (eq (%directive-character directive) #\S))
         (text (cond ((and (eq (%kind object) t) (not escape)) object)
                     ((and colon (not object)) "()")
                     (parameters (%text-of object escape)))))
    (cond ((not text) (%print-object object out escape))
          ((not (cdr parameters)) (%pad out text (or (car parameters) 0) #\Space at))
          (t (%directive ((width 0) (increment 1) (least 0) (pad #\Space))
               (let ((size (+ (%size text) (max least 0))))
                 (%pad out text (+ size (* increment (max 0 (%ceiling (- width size) increment))))
                       (%check pad characterp character) at)))))))

(defun %format-write (out directive colon at parameters)
  (let ((*print-pretty* (or colon *print-pretty*)))
    (%print-object (%argument) out *print-escape*)))

(defun %format-character (out directive colon at parameters)
  (let ((char (%argument)))
    (%check char characterp character)
    (cond ((and colon (or (eq char #\Space) (not (graphic-char-p char))))
           (%add out (char-name char)))
          (t (%print-object char out (and at (not colon)))))))

(defun %format-plural (out directive colon at parameters)
  (when colon
    (%format-skip out directive t nil nil))
  (%add out (if (eq (%argument) 1) (if at "y" "") (if at "ies" "s"))))

(defun %format-repeat (out directive colon at parameters)
  (let ((count (or (car parameters) 1)) (char (%directive-character directive)))
    (when (or colon at)
      (%format-error "~~~a takes no modifier" char))
    (when (and (eq char #\&) (> count 0))
      (%fresh-line out)
      (setq count (- count 1)))
    (%pad out "" count (case char (#\~ #\~) (#\| (code-char 12)) (t #\Newline)) nil)))

(defun %format-layout (out directive colon at parameters)
  "A tilde before a newline, and the hints for a pretty printer, which go unused on one line."
  (when (and at (eq (%directive-character directive) #\Newline))
    (%push #\Newline out)))

(defvar %*long-line* nil "A buffer with a long last line, its size then, and the line's start.")

(defun %tab-column (out)
  "Like %COLUMN, but a long line is not searched again at each tab."
  (destructuring-bind (&optional (searched 0) (start 0))
      (and (eq (first %*long-line*) out) (<= (second %*long-line*) (%size out)) (rest %*long-line*))
    (let* ((newline (%scan #\Newline out (%size out) searched))
           (column (- (%size out) (if newline (+ newline 1) start))))
      (setq %*long-line* (and (> column 1000) (list out (%size out) (- (%size out) column))))
      column)))

(defun %format-tab (out directive colon at parameters)
  (%directive ((target 1) (increment 1))
    (let ((column (%tab-column out)))
      (%add out (%repeat #\Space
                         (cond (colon 0)
                               (at (+ target (mod (- (+ column target)) (max increment 1))))
                               ((< column target) (- target column))
                               ((eq increment 0) 0)
                               (t (- increment (mod (- column target) increment)))))))))

(defun %format-call (out directive colon at parameters)
  (apply (%directive-clauses directive) (%output-stream out) (%argument) colon at parameters))

;;; Integers

(defun %group-digits (digits comma interval)
  (let ((text (%object t)))
    (dotimes (i (%size digits) text)
      (when (and (> i 0) (eq (mod (- (%size digits) i) interval) 0))
        (%push comma text))
      (%push (%ref digits i) text))))

(defun %format-in-radix (out number radix colon at parameters)
  (%directive ((width 0) (pad #\Space) (comma #\,) (interval 3))
    (if (integerp number)
        (let ((digits (%integer-text (abs number) radix)))
          (%pad out (%join (cond ((< number 0) "-") (at "+") (t ""))
                           (if colon (%group-digits digits comma interval) digits))
                width (%check pad characterp character) t))
        (let ((*print-base* radix) (*print-radix* nil)) ; SBCL pads nothing but integers
          (%print-object number out nil)))))

(defun %format-integer (out directive colon at parameters)
  (let ((number (%argument))
        (radix (case (%directive-character directive) (#\D 10) (#\X 16) (#\B 2) (t 8))))
    (if (and (%fixnump number) (not (or colon at (cdr parameters))))
        (%pad out (if (eq radix 10) (%digits number) (%integer-text number radix))
              (or (car parameters) 0) #\Space t)
        (%format-in-radix out number radix colon at parameters))))

(defun %format-radix (out directive colon at parameters)
  (let ((number (%argument)))
    (cond ((car parameters)
           (%format-in-radix out number (%check-type (car parameters) '(integer 2 36)) colon at
                             (cdr parameters)))
          (at (%add out (%roman (%check-type number (if colon '(integer 1 4999) '(integer 1 3999)))
                                colon)))
          (colon (%add out (%ordinal (%check number integerp integer))))
          (t (%add out (%cardinal (%check number integerp integer)))))))

(defun %roman (number old-p)
  (let ((text (%object t)))
    (dolist (digit '((1000 "M") (900 "CM") (500 "D") (400 "CD") (100 "C") (90 "XC") (50 "L")
                     (40 "XL") (10 "X") (9 "IX") (5 "V") (4 "IV") (1 "I"))
                   text)
      (%while (and (>= number (first digit)) (not (and old-p (> (%size (second digit)) 1))))
        (%add text (second digit))
        (decf number (first digit))))))

(defun %nth-word (n words)
  (nth n (%split words '(#\Space #\Newline) t)))

(defun %cardinal (number)
  (flet ((compound (head separator rest)
           (if (eq rest 0) head (%join head separator (%cardinal rest)))))
    (cond ((< number 0) (%join "negative " (%cardinal (- number))))
          ((< number 20)
           (%nth-word number "zero one two three four five six seven eight nine ten eleven twelve
                              thirteen fourteen fifteen sixteen seventeen eighteen nineteen"))
          ((< number 100)
           (compound (%nth-word (- (floor number 10) 2)
                                "twenty thirty forty fifty sixty seventy eighty ninety")
                     "-" (mod number 10)))
          ((< number 1000)
           (compound (%join (%cardinal (floor number 100)) " hundred") " " (mod number 100)))
          (t (let* ((groups (floor (- (%size (%integer-text number 10)) 1) 3))
                    (unit (expt 1000 groups)))
               (compound (%join (%cardinal (floor number unit)) " " (%group-name groups))
                         " " (mod number unit)))))))

(defun %group-name (groups)
  (or (%nth-word (- groups 1)
                 "thousand million billion trillion quadrillion quintillion sextillion septillion
                  octillion nonillion decillion undecillion duodecillion tredecillion
                  quattuordecillion quindecillion sexdecillion septendecillion octodecillion
                  novemdecillion vigintillion")
      (%format-error "the number is too large to print in English")))

(defun %ordinal (number)
  (let* ((text (%cardinal number))
         (odd (find-if (lambda (pair) (%ends-with-p (first pair) text))
                       '(("one" "first") ("two" "second") ("three" "third") ("five" "fifth")
                         ("eight" "eighth") ("nine" "ninth") ("twelve" "twelfth") ("y" "ieth")
                         ("" "th")))))
    (%join (%slice text 0 (- (%size text) (%size (first odd)))) (second odd))))
