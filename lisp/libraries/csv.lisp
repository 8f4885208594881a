;;;; Piped data: *INPUT*, PARSE-CSV and PARSE-NUMBER.

;; The agent has the data, and hands it over when the model's code first names the variable.
(defvar *input* (let ((text (%ask "input"))) (if (eq (%size text) 0) (%missing) text))
  "The data that was piped to the agent, as a string.")

(defun parse-csv (text &key separator)
  "Return the rows of TEXT as lists of strings. Blank lines are skipped. The SEPARATOR, unless it
is given, is whichever of comma, semicolon and tab cuts the first rows most evenly."
  (let* ((text (%simple (%check text stringp string)))
         (start (if (%starts-with-p (%make t (code-char 65279)) text) 1 0)))
    (when (and (not separator) (> (%size text) (+ start 5))
               (string-equal "sep=" text :start2 start :end2 (+ start 4)))
      (setq separator (%ref text (+ start 4)) start (+ start 5)))
    (%csv-rows text start (if separator (character separator) (%csv-separator text start)) -1)))

(defun %csv-separator (text start)
  (let ((best #\,) (best-score 0))
    (dolist (separator (list (code-char 9) #\; #\,) best)
      (let* ((widths (mapcar #'length (ignore-errors (%csv-rows text start separator 20))))
             (score (loop for width in widths maximize (if (> width 1) (count width widths) 0))))
        (when (> score best-score)
          (setq best separator best-score score))))))

(defun %csv-rows (text start separator limit)
  "A line with no quote in it is simply split, which the kernel's search does fast."
  (let ((size (%size text)) (quote (%make t #\")) (return (%make t (code-char 13)))
        (separators (list separator)))
    (%collecting
      (%while (and (< start size) (not (eq limit 0)))
        (let* ((end (or (%search %newline text start) size))
               (line (%extend (%object t) text start end))
               (row (if (or (%search quote line 0) (%search return line 0))
                        (let ((parsed (%csv-row text start separator)))
                          (setq end (car parsed))
                          (cdr parsed))
                        (%split line separators))))
          (when (or (cdr row) (eq (%ref text start) #\") (> (%size (%trim-blanks (car row))) 0))
            (%collect row)
            (setq limit (- limit 1)))
          (setq start (+ end 1)))))))

(defun %csv-row (text i separator)
  "Return the index where the row at I ends, followed by its fields."
  (let ((size (%size text)) (fields nil) (return (code-char 13)))
    (%while (let ((field (%object t)))
              (when (and (< i size) (eq (%ref text i) #\"))
                (setq i (%csv-quoted text i field)))
              (let ((start i))
                (%while (and (< i size)
                             (let ((char (%ref text i)))
                               (cond ((eq char separator) nil)
                                     ((eq char #\Newline) nil)
                                     (t (not (eq char return))))))
                  (setq i (+ i 1)))
                (push (%extend field text start i) fields))
              (and (< i size) (eq (%ref text i) separator)))
      (setq i (+ i 1)))
    (cons i (nreconc fields nil))))

(defun %csv-quoted (text start field)
  "Add the quoted text at START to FIELD, and return the index after its closing quote."
  (let ((end (or (%search (%make t #\") text (+ start 1))
                 (error "The quoted field on line ~d of the CSV is never closed."
                        (1+ (count #\Newline text :end start))))))
    (%extend field text (+ start 1) end)
    (if (and (< (+ end 1) (%size text)) (eq (%ref text (+ end 1)) #\"))
        (progn (%push #\" field) (%csv-quoted text (+ end 1) field))
        (+ end 1))))

(defun parse-number (text &key (decimal #\.))
  "Return the integer, ratio or float that TEXT spells, with DECIMAL as its decimal mark.
Anything else is an error: separators of thousands are ambiguous, and must be removed first."
  (or (and (eq decimal #\.) (eq (%kind text) t) (%plain-number text))
      (%any-number text decimal)))

(defun %plain-number (text)
  "Return the number for TEXT like 12 or 12.5, which the kernel can parse, and otherwise NIL."
  (let ((float (%parse-float text)))
    (cond ((not float) nil)
          ((%search "." text 0) (and (not (eq (%ref text (- (%size text) 1)) #\.)) float))
          ((< (%size text) 18) (let ((integer (%read (%join text " "))))
                                 (and (%fixnump integer) integer))))))

(defun %any-number (text decimal)
  (let ((plain (%trim-blanks (%simple (%check text stringp string)))))
    (or (and (or (eq decimal #\.) (not (find #\. plain)))
             (%parse-number (if (eq decimal #\.) plain (substitute #\. decimal plain)) 10))
        (error '%simple-parse-error
               :format-control "~s is not a number.~:[~; For a decimal comma pass :decimal ~s; ~
                                remove separators of thousands first.~]"
               :format-arguments (list text (find #\, text) #\,)))))
