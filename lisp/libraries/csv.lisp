;;;; Piped data: *INPUT*, PARSE-CSV and PARSE-NUMBER.

;; The agent has the data, and hands it over when the model's code first names the variable.
(defvar *input* (let ((text (%ask "input"))) (if (eq (%size text) 0) (%missing) text))
  "The data that was piped to the agent, as a string.")

(defun parse-csv (text &key separator)
  "Return the rows of TEXT as lists of strings. Rows of only blanks and separators are skipped.
The SEPARATOR, unless it is given, is the comma, semicolon, tab or bar that the header uses. If
the header has a space after each one, spaces there are dropped in every row."
  (let* ((text (%simple (%check text stringp string)))
         (start (if (%starts-with-p (%make t (code-char 65279)) text) 1 0)))
    (when (and (> (%size text) (+ start 5))
               (string-equal "sep=" text :start2 start :end2 (+ start 4)))
      (setq separator (or separator (%ref text (+ start 4))) start (+ start 5)))
    (let* ((separator (if separator (character separator) (%csv-separator text start)))
           (header (first (%csv-table (%csv-sample text start separator))))
           (padded (and header (every (lambda (name) (%starts-with-p " " name)) (rest header)))))
      (%csv-rows text start separator padded -1))))

(defun %csv-sample (text start separator)
  "Return the first rows. If a quote in them is never closed, the very first must do."
  (or (ignore-errors (%csv-rows text start separator nil 20))
      (ignore-errors (%csv-rows text start separator nil 1))))

(defun %csv-table (rows)
  "Return ROWS without any titles. The header is the first row that is cut, as the next two are."
  (loop for table on rows
        when (loop for row in table repeat 3 always (rest row)) return table))

(defun %csv-separator (text start)
  "Return the separator that finds the earliest header, and then the most rows of its width."
  (let ((best #\,) (best-score 0))
    (dolist (separator '(#\Tab #\; #\, #\|) best)
      (let* ((rows (%csv-sample text start separator))
             (table (%csv-table rows))
             (titles (- (length rows) (length table)))
             (score (cond (table (+ (* 100 (- 20 titles))
                                    (count (length (first table)) table :key #'length)))
                          ((rest (first rows)) 1)
                          (t 0))))
        (when (> score best-score)
          (setq best separator best-score score))))))

(defun %csv-rows (text start separator padded limit)
  "Return at most LIMIT rows, unless that is negative. A line with no quote in it is simply split."
  (let* ((size (%size text))
         (cutter (%make t separator))
         (fillers (%make t separator #\Space #\Tab #\Newline #\Return))
         (line-stops (%make t #\" #\Newline #\Return))
         (field-stops (%make t separator #\Newline #\Return)))
    (%collecting
      (%while (and (< start size) (not (eq limit 0))) ; a hot path
        (let* ((end (or (%scan line-stops text start size) size))
               (quoted (and (< end size) (eq (%ref text end) #\"))))
          (when (or quoted (and (< start end) (%scan-past fillers text start end)))
            (%collect (if (or quoted padded)
                          (let ((row (%csv-row text start field-stops padded)))
                            (setq end (car row))
                            (cdr row))
                          (%split-at cutter text start end)))
            (setq limit (- limit 1)))
          (setq start (+ end 1)))))))

(defun %csv-row (text start stops padded)
  "Return the index where the row at START ends, then its fields. STOPS has the separator first."
  (let ((size (%size text)) (fields nil))
    (loop (let ((field (%object t)))
            (when padded
              (setq start (or (%scan-past " " text start size) size)))
            (when (and (< start size) (eq (%ref text start) #\"))
              (setq start (%csv-quoted text start field)))
            (let ((end (or (%scan stops text start size) size)))
              (push (%extend field text start end) fields)
              (unless (and (< end size) (eq (%ref text end) (%ref stops 0)))
                (return (cons end (nreverse fields))))
              (setq start (+ end 1)))))))

(defun %csv-quoted (text start field)
  "Add the quoted text at START to FIELD, and return the index after its closing quote."
  (let ((end (or (%search "\"" text (+ start 1))
                 (error "The quoted field on line ~d of the CSV is never closed."
                        (1+ (count #\Newline text :end start))))))
    (%extend field text (+ start 1) end)
    (if (and (< (+ end 1) (%size text)) (eq (%ref text (+ end 1)) #\"))
        (%csv-quoted text (+ end 1) (%push #\" field))
        (+ end 1))))

;;; Numbers

(defun parse-number (text &key decimal)
  "Return the integer, ratio or float that TEXT spells, as in 12.5, 3/4, $1,234.50 or -1.493,13 €.
DECIMAL, the decimal mark, is needed only where there is doubt, as in 1,234. Plain 1.234 has none."
  (let ((plain (%simple (%check text stringp string))))
    (or (%parse-fixnum plain)
        (%plain-number plain (or decimal #\.))
        (let ((readings (remove nil (mapcar (lambda (mark) (%written-amount plain mark))
                                            (if decimal (list decimal) '(#\. #\,))))))
          (if (and readings (apply #'= readings))
              (first readings)
              (error '%simple-parse-error
                     :format-control "~s is not a number~@[ for certain: pass :decimal #\\. to ~
                                      read ~{~a, or :decimal #\\, to read ~a~}~]."
                     :format-arguments (list text readings)))))))

(defun %plain-number (text decimal)
  (cond ((not (eq decimal #\.))
         (and (not (find #\. text)) (%plain-number (substitute #\. decimal text) #\.)))
        ;; The kernel's parser is the faster, but would make floats of 12. and of long integers.
        ((and (%search "." text 0) (not (%ends-with-p "." text)) (%parse-float text)))
        (t (%parse-number (%trim-blanks text) 10))))

(defun %amount-pattern (decimal thousands)
  (let ((currency "(?:[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY)") (blank "\\s\\xa0\\x{202f}"))
    (format nil "(?x) ^ [~a]* (\\()? ([-−+])? (?:~a [~a]* (?(2)|([-−+])?))?
                 ( [1-9]\\d{0,2} ([~c'’~a]) (?:(?:\\d{3}\\5)*|(?<=,)(?:\\d\\d,)+) \\d{3} | \\d+ )
                 (?:[~c](\\d+))? [~a]* ~a? (?(1)\\)) [~a]* $"
            blank currency blank thousands blank decimal blank currency blank)))

(defvar %*point-amount* (ppcre:create-scanner (%amount-pattern #\. #\,)))
(defvar %*comma-amount* (ppcre:create-scanner (%amount-pattern #\, #\.)))

(defun %written-amount (text decimal)
  "Return the amount that TEXT is with this DECIMAL mark, or NIL. One in parentheses is negative."
  (ppcre:register-groups-bind (parenthesis sign late-sign whole gap fraction)
      ((if (eq decimal #\,) %*comma-amount* %*point-amount*) text)
    (let ((digits (if gap (remove (char gap 0) whole) whole)) (sign (or sign late-sign)))
      (and (not (and parenthesis sign))
           (* (if (or parenthesis (and sign (string/= sign "+"))) -1 1)
              (parse-number (if fraction (%join digits "." fraction) digits)))))))
