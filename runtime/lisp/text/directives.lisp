;;;; FORMAT's directives for text and integers. Each takes the buffer, any argument that it prints,
;;;; the directive, its two modifiers, and its parameters, whose defaults are in %HANDLER-FOR.

;; Adds TEXT to OUT, with PAD after it or on its left to fill WIDTH.
(%defprimitive %pad (out text width pad left-p)
  (%check pad characterp character)
  (%too-large (%check width integerp integer)))

(defun %format-object (out object directive colon at width increment least pad)
  (let* ((escape (eq (%directive-character directive) #\S))
         (text (cond ((and (eq (%kind object) t) (not escape)) object)
                     ((and colon (not object)) "()")
                     ((%directive-parameters directive) (%text-of object escape)))))
    (cond ((not text) (%print-object object out escape))
          ((and (eq increment 1) (eq least 0)) (%pad out text width pad at))
          (t (let ((size (+ (%size text) (max least 0))))
               (%pad out text (+ size (* increment (max 0 (ceiling (- width size) increment))))
                     pad at))))))

(defun %format-write (out object directive colon at)
  (let ((*print-pretty* (or colon *print-pretty*)))
    (%print-object object out *print-escape*)))

(defun %format-character (out char directive colon at)
  (%check char characterp character)
  (if (and colon (or (eq char #\Space) (not (graphic-char-p char))))
      (%add out (char-name char))
      (%print-object char out (and at (not colon)))))

(defun %format-plural (out directive colon at)
  (when colon
    (%format-skip out directive t nil 1))
  (%add out (if (eq (%argument) 1) (if at "y" "") (if at "ies" "s"))))

(defun %format-repeat (out directive colon at count)
  (let ((char (%directive-character directive)))
    (when (or colon at)
      (%format-error "~~~a takes no modifier" char))
    (when (and (eq char #\&) (> count 0))
      (%fresh-line out)
      (setq count (- count 1)))
    (%pad out "" count (case char (#\~ #\~) (#\| (code-char 12)) (t #\Newline)) nil)))

(defun %format-layout (out directive colon at indent)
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

(defun %format-tab (out directive colon at target increment)
  (let ((column (%tab-column out)))
    (%add out (%repeat #\Space
                       (cond (colon 0)
                             (at (+ target (mod (- (+ column target)) (max increment 1))))
                             ((< column target) (- target column))
                             ((eq increment 0) 0)
                             (t (- increment (mod (- column target) increment))))))))

(defun %format-call (out directive colon at &rest parameters)
  (apply (%directive-clauses directive) (%output-stream out) (%argument) colon at parameters))

;;; Integers

(%defprimitive %group-digits (digits comma interval)
  (%format-error "digits cannot be grouped by ~s with ~s between" interval comma))

(defun %format-integer (out number directive colon at radix width pad comma interval)
  (cond ((not radix)
         (%add out (cond (at (%roman (%check-range number 1 (if colon 4999 3999)) colon))
                         (colon (%ordinal (%check number integerp integer)))
                         (t (%cardinal (%check number integerp integer))))))
        ((integerp number)
         (let ((text (%integer-text (abs number) radix)))
           (when colon
             (setq text (%group-digits text comma interval)))
           (when (or at (< number 0))
             (setq text (%join (if (< number 0) "-" "+") text)))
           (%pad out text width pad t)))
        (t (let ((*print-base* (%check-range radix 2 36)) (*print-radix* nil))
             (%print-object number out nil))))) ; SBCL pads nothing but integers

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
