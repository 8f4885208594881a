;;;; PARSE-NUMBER: numbers as people and spreadsheets write them.

;; A plain 1.250 has a decimal point, unless it comes with the likes of 2,75. The tool binds these
;; two for each call.
(defvar %*comma-number* nil "A text that could only be read with a decimal comma.")
(defvar %*point-number* nil "A text that was read with a decimal point, and might be thousands.")

(defun parse-number (text &key decimal exact)
  "Return the integer, ratio or float that TEXT spells, as in 12.5, 3/4, $1,234.50 or -1.493,13 €.
DECIMAL, the decimal mark, is needed only where there is doubt: in 1,234, or in 1.234 if the same
call meets a decimal comma. With EXACT, 19.99 is the ratio 1999/100 and not a float."
  (let ((text (%simple (%check text stringp string))))
    (or (%parse-fixnum text)
        (if decimal
            (let ((mark (%check-type (character decimal) '(member #\. #\,))))
              (or (%plain-number text mark exact) (%written-amount text mark exact)
                  (%not-a-number text nil)))
            (%guessed-number text exact)))))

(defun %guessed-number (text exact)
  (let* ((plain (%plain-number text #\. exact))
         (point (or plain (%written-amount text #\. exact)))
         (comma (and (not plain) (%written-amount text #\, exact))))
    (cond ((and plain (%thousands-point-p text plain))
           (setq %*point-number* text)
           (%refuse-mixed-marks))
          ((and point comma (/= point comma)) (%not-a-number text (list point comma)))
          ((and comma (not point))
           (setq %*comma-number* text)
           (%refuse-mixed-marks)))
    (or point comma (%not-a-number text nil))))

(defun %thousands-point-p (text number)
  (let ((point (%search "." text 0)))
    (and point (<= (+ point 4) (%size text)) (<= 1 (abs number)) (< (abs number) 1000)
         (eq (%skip-digits text (+ point 1) 10) (+ point 4))
         (not (%scan-past %blanks text (+ point 4) (%size text))))))

(defun %refuse-mixed-marks ()
  (when (and %*comma-number* %*point-number*)
    (error '%simple-parse-error :format-control "~a" :format-arguments (list (%mixed-marks)))))

(defun %mixed-marks ()
  (format nil "~s has a decimal comma, so the point in ~s may mark thousands. Pass :decimal #\\, ~
               or :decimal #\\. for each column." %*comma-number* %*point-number*))

(defun %not-a-number (text readings)
  (error '%simple-parse-error
         :format-control "~s is not a number~@[ for certain: pass :decimal #\\. to read ~{~a, or ~
                          :decimal #\\, to read ~a~}~]."
         :format-arguments (list text readings)))

(defun %plain-number (text decimal exact)
  (cond ((eq decimal #\,)
         (and (not (find #\. text)) (%plain-number (substitute #\. #\, text) #\. exact)))
        (exact (let ((number (%plain-number text #\. nil)))
                 (if (floatp number) (%exact-decimal text) number)))
        ;; The kernel's parser is the faster, but would make floats of 12. and of long integers.
        ((and (%search "." text 0) (not (%ends-with-p "." text)) (%parse-float text)))
        (t (%parse-number (%trim-blanks text) 10))))

(defun %exact-decimal (text)
  (ppcre:register-groups-bind (whole fraction power) ("([-+\\d]*)\\.?(\\d*)[a-zA-Z]?(.*)"
                                                      (%trim-blanks text))
    (* (parse-integer (%join whole fraction))
       (expt 10 (- (or (parse-integer power :junk-allowed t) 0) (length fraction))))))

;;; With a currency, groups of thousands, or a sign in some other place

(defun %amount-pattern (decimal thousands)
  (let ((currency "(?:[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY)") (blank "\\s\\xa0\\x{202f}"))
    (format nil "(?x) ^ [~a]* (\\()? ([-−+])? (?:~a [~a]* ([-−+])?)?
                 ( [1-9]\\d{0,2} ([~c'’~a]) (?:(?:\\d{3}\\5)*|(?<=,)(?:\\d\\d,)+) \\d{3} | \\d+ )
                 (?:[~c](\\d+))? ([-−])? [~a]* (?:~a ([-−])?)? (?(1)\\)) [~a]* $"
            blank currency blank thousands blank decimal blank currency blank)))

(defvar %*point-amount* (ppcre:create-scanner (%amount-pattern #\. #\,)))
(defvar %*comma-amount* (ppcre:create-scanner (%amount-pattern #\, #\.)))

(defun %written-amount (text decimal exact)
  "Return the amount that TEXT is with this DECIMAL mark, or NIL. One in parentheses is negative."
  (ppcre:register-groups-bind (parenthesis sign inner-sign whole gap fraction minus last-minus)
      ((if (eq decimal #\,) %*comma-amount* %*point-amount*) text)
    (let ((digits (if gap (remove (char gap 0) whole) whole))
          (signs (remove nil (list parenthesis sign inner-sign minus last-minus))))
      (and (not (rest signs))
           (* (if (and signs (string/= (first signs) "+")) -1 1)
              (%plain-number (if fraction (%join digits "." fraction) digits) #\. exact))))))
