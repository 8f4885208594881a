;;;; PARSE-CSV and WRITE-CSV.

(defconstant %csv-marks (%make t #\Tab #\; #\, #\|))
(defconstant %no-separator (code-char 65535) "No text has this character.")
(defvar %*tables* nil "The last text that each separator cut: (separator . text), latest first.")

(defun parse-csv (text &key separator (quotes :check))
  "Return the rows of TEXT as lists of strings. Rows of only blanks and separators are skipped.
SEPARATOR is a character, or :NONE for one column; it is needed only where there is doubt. If the
header has a space after each one, spaces there are dropped in every row. QUOTES that look like
strays are an error: with :QUOTES NIL all are plain text, and with T those that pair up are right."
  (let* ((text (%simple (%check text stringp string)))
         (start (if (%starts-with-p (%make t (code-char 65279)) text) 1 0))
         (told (%sep-line text start)))
    (when told
      (setq separator (or separator (%ref text (+ told 4))) start (+ told 5 (- told start))))
    (let* ((given (if (eq separator :none) %no-separator (and separator (character separator))))
           (outline (%csv-outline text start (if given (string given) %csv-marks)))
           (separator (or given (%csv-separator outline)))
           (header (first (%csv-table outline separator))))
      (setq %*tables* (acons separator text (remove separator %*tables* :key #'car)))
      (%csv-rows text start separator (and header (every (lambda (use) (eq use :spaced)) header))
                 quotes))))

(defun %sep-line (text start)
  "If the first line names the separator, as Excel's sep=; does, return the index of that word."
  (let ((at (or (%scan-past "\"" text start (%size text)) start)))
    (and (> (%size text) (+ at 5)) (string-equal "sep=" text :start2 at :end2 (+ at 4)) at)))

(defun %from-semicolons-p (cell)
  "Has the latest table that holds CELL semicolons? If none holds it, had any table?"
  (eq (car (or (rassoc cell %*tables* :test #'search) (assoc #\; %*tables*))) #\;))

;;; Finding the separator. There is one rule. A mark's table is the longest run of lines that it
;;; cuts, and is sure from the first line where the mark cannot be punctuation, as it can in "May 3,
;;; 2026" and "1,50". The separator is the mark that does best on both counts, if one does.

(defun %csv-outline (text start marks)
  "Return, for each of the first rows, its MARKS outside quotes, each as (mark . use)."
  (let ((size (%size text)) (stops (%join marks (%make t #\" #\Newline #\Return)))
        (rows nil) (row nil) (row-start start))
    (loop for at = (or (%scan stops text start size) size)
          for char = (if (< at size) (%ref text at) #\Newline)
          do (cond ((%memq char '(#\Newline #\Return))
                    (when (%scan-past " " text row-start at)
                      (push row rows))
                    (setq row nil row-start (+ at 1)))
                   ((not (eq char #\")) (push (cons char (%csv-use text at)) row))
                   ((not (%scan-past " " text start at)) ; it opens a field
                    (setq at (or (%search "\"" text (+ at 1)) at))))
             (setq start (+ at 1))
          until (or (> start size) (nthcdr 40 rows)))
    (nreverse rows)))

(defun %csv-use (text at)
  "Return how the mark AT is used. Only a :PLAIN one cannot be punctuation."
  (let ((next (if (< (+ at 1) (%size text)) (%ref text (+ at 1)) #\Newline)))
    (cond ((eq next #\Space) :spaced)
          ((and (eq (%ref text at) #\,) (> at 0) (digit-char-p (%ref text (- at 1)))
                (digit-char-p next))
           (if (eq (%skip-digits text (+ at 1) 10) (+ at 3)) :cents :decimal))
          (t :plain))))

(defun %csv-table (outline mark)
  "Return the longest run of rows that MARK cuts, with its uses in each."
  (let ((longest nil) (run nil))
    (dolist (row outline (reverse longest))
      (setq run (and (assoc mark row)
                     (cons (loop for (char . use) in row when (eq char mark) collect use) run)))
      (when (> (length run) (length longest))
        (setq longest run)))))

(defun %csv-score (outline mark)
  "Return MARK, the length of its table, and that of the sure part."
  (let ((table (%csv-table outline mark)))
    (list mark (length table)
          (length (if (%memq mark '(#\; #\,)) (member :plain table :test #'member) table)))))

(defun %one-column-score (outline)
  "The text may have no separator. The halves rank that reading between two lengths of table."
  (cond ((not (first outline))          ; a column's name, unless a real table comes under it
         (list %no-separator (+ 1.5 (count nil (member-if #'consp outline))) 1.5))
        ((or (member nil outline)
             (subsetp (or (rest outline) outline) '(((#\, . :cents))) :test #'equal))
         (list %no-separator 0 0.5))    ; enough to cast doubt on mere punctuation
        (t (list %no-separator 0 0))))

(defun %csv-separator (outline)
  (let* ((all (cons (%one-column-score outline)
                    (map 'list (lambda (mark) (%csv-score outline mark)) %csv-marks)))
         (scores (remove '(0 0) all :key #'rest :test #'equal))
         (best (remove-if-not (lambda (score)
                                (every (lambda (other) (every #'>= (rest score) (rest other)))
                                       scores))
                              scores)))
    (if (and best (or (not (rest best)) (eq (caar best) #\Tab))) ; no cell is typed with a tab
        (caar best)
        (error "The CSV can be read in more than one way. Pass ~{:separator ~s~^, or ~}."
               (substitute :none %no-separator (mapcar #'car scores))))))

;;; Cutting the rows

(defun %csv-rows (text start separator padded quotes)
  "A line with no quote in it is simply split."
  (let* ((size (%size text))
         (cutter (%make t separator))
         (fillers (%make t separator #\Space #\Tab #\Newline #\Return))
         (line-stops (%join (%make t #\Newline #\Return) (if quotes "\"" "")))
         (field-stops (%make t separator #\Newline #\Return))
         (row nil))
    (%collecting
      (%while (< start size)            ; a hot path
        (let* ((end (or (%scan line-stops text start size) size))
               (quoted (and (< end size) (eq (%ref text end) #\"))))
          (when (or quoted (and (< start end) (%scan-past fillers text start end)))
            (if (or quoted padded)
                (let ((read (%csv-row text start field-stops padded quotes row)))
                  (setq end (car read) row (cdr read)))
                (setq row (%split-at cutter text start end)))
            (%collect row))
          (setq start (+ end 1)))))))

(defun %csv-row (text from stops padded quotes above)
  "Return the index where the row at FROM ends, then its fields. STOPS has the separator first.
ABOVE is the row before, whose width shows whether a quote has shifted or swallowed fields."
  (let ((size (%size text)) (start from) (end nil) (fields nil) (bare nil))
    (%while (or (not end) (and (< end size) (eq (%ref text end) (%ref stops 0))))
      (when padded
        (setq start (or (%scan-past " " text start size) size)))
      (if (and quotes (< start size) (eq (%ref text start) #\"))
          (let ((after (%csv-quoted text start (car (push (%object t) fields)))))
            (setq end (or (%scan stops text after size) size))
            (when (and (< after end) (%scan-past " " text after end))
              (%csv-fault text start "has more text after its closing quote")))
          (progn (setq end (or (%scan stops text start size) size))
                 (push (%slice text start end) fields)
                 (setq bare (or bare (%search "\"" text start end)))))
      (setq start (+ end 1)))
    (when (and above (eq quotes :check))
      (cond ((and bare (> (length fields) (length above)))
             (%csv-fault text bare "is cut in two, or the row is too wide"))
            ((and (%scan %newline text from end) (%swallows-rows-p text from end stops above))
             (%csv-fault text from "takes in what look like whole rows"))))
    (cons end (nreverse fields))))

(defun %swallows-rows-p (text start end stops above)
  "Would each line of this row be as wide as the row ABOVE, if its quotes were plain text?"
  (and (rest above)
       (every (lambda (line) (= (count (%ref stops 0) line) (length (rest above))))
              (%split-at %newline text start end))
       (not (%search ", " text start end)))) ; which is prose

(defun %csv-quoted (text start field)
  "Add the quoted text at START to FIELD, and return the index after its closing quote."
  (let ((end (or (%search "\"" text (+ start 1)) (%csv-fault text start "is never closed"))))
    (%extend field text (+ start 1) end)
    (if (and (< (+ end 1) (%size text)) (eq (%ref text (+ end 1)) #\"))
        (%csv-quoted text (+ end 1) (%push #\" field))
        (+ end 1))))

(defun %csv-fault (text at what)
  (error "A quoted field on line ~d of the CSV ~a. Inside one, a quote must be \"\", not \\\". ~
          Pass :quotes nil if quotes are plain text, or :quotes t if they are all meant."
         (1+ (max (count #\Newline text :end at) (count #\Return text :end at))) what))

;;; Writing

(defun write-csv (rows &key separator formulas)
  "Return ROWS, which are lists or vectors of cells, as CSV. SEPARATOR is a comma unless given. A
cell is text, a real number, or NIL for an empty one. Text that a spreadsheet would run, such as
=1+2, gets an apostrophe in front, unless FORMULAS is true."
  (let* ((separator (%check-type (character (or separator #\,))
                                 '(not (member #\" #\Newline #\Return))))
         (marks (%join %csv-marks (%make t separator #\" #\Newline #\Return (code-char 65279))))
         (text (%csv-text rows separator marks formulas)))
    (cond ((%sep-line text 0) (format nil "sep=~c~%~a" separator text)) ; a cell that looks like one
          ((ignore-errors (%csv-separator (%csv-outline text 0 %csv-marks))) text)
          ;; In quotes, the two cells of 1,50 cannot be taken for one with a decimal comma.
          (t (%csv-text rows separator (%join marks "0123456789") formulas)))))

(defun %csv-text (rows separator marks formulas)
  "A cell is put in quotes if it has one of MARKS, or a space at either end."
  (let ((out (%object t)))
    (dolist (row (%csv-items rows) out)
      (let ((cells (%csv-items row)) (start (%size out)))
        (%while cells                   ; a hot path
          (let* ((text (%csv-cell (pop cells) formulas)) (size (%size text)))
            (if (or (%scan marks text 0 size) (< (%size (%trim " " text t t)) size))
                (%add out (%join "\"" (%replace-all "\"" "\"\"" text) "\""))
                (%add out text)))
          (cond (cells (%push separator out))
                ((eq (- (%size out) start) (- (length row) 1)) ; a blank row would be skipped
                 (%add out "\"\""))))
        (%push #\Newline out)))))

(defun %csv-items (sequence)
  (if (or (listp sequence) (and (vectorp sequence) (not (stringp sequence))))
      (%listed sequence)
      (error "WRITE-CSV takes a list of rows, each a list or a vector of cells: ~s is not one."
             sequence)))

(defun %csv-cell (value formulas)
  (cond ((not value) "")
        ((integerp value) (%integer-text value 10))
        ((floatp value) (%json-decimal value))
        ((rationalp value) (%ratio-decimal value))
        ((or (stringp value) (symbolp value) (characterp value))
         (let ((text (%text value)))
           (if (and (not formulas) (%formula-p text)) (%join "'" text) text)))
        (t (error "~s cannot be a cell: WRITE-CSV takes text, real numbers and NIL." value))))

(defun %ratio-decimal (ratio)
  "Return all the digits of RATIO if they come to an end, and else those of the nearest float."
  (let* ((places (integer-length (denominator ratio))) (units (* (abs ratio) (expt 10 places))))
    (if (integerp units)
        (let* ((digits (%small-digits units 10 (+ places 1))) (point (- (%size digits) places)))
          (%join (if (< ratio 0) "-" "") (%slice digits 0 point) "."
                 (%trim "0" (%from digits point) nil t)))
        (%json-decimal (float ratio)))))

(defconstant %formula-starts (%make t #\= #\+ #\- #\@ #\Tab #\Return))
(defconstant %formula-blanks (%list-to-object t (%map 'code-char '(10 11 12 32 160))))

(defun %formula-p (text)
  (let ((start (%scan-past %formula-blanks text 0 (%size text))))
    (and start (find (%ref text start) %formula-starts)
         (not (or (%amount text #\. nil) (%amount text #\, nil) (%parse-float text))))))
