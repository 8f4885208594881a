;;;; PARSE-NUMBER: numbers as people and spreadsheets write them. The machine reads those with a
;;;; currency, groups of thousands or a sign in some other place: see numbers/amounts.rs.

;; A plain 1.250 has a decimal point, unless it comes with the likes of 2,75 or from a table with
;; semicolons. These three tell of the call in progress, and %NUMBER-DOUBT clears them.
(defvar %*comma-number* nil "A text that could only be read with a decimal comma.")
(defvar %*point-number* nil "A text that was read with a decimal point, and might be thousands.")
(defvar %*sure-point* nil "Has a text had a point that could not mark thousands?")

(defun parse-number (text &key decimal exact)
  "Return the integer, ratio or float that TEXT spells, as in 12.5, 3/4, $1,234.50 or -1.493,13 €.
DECIMAL, the decimal mark, is needed only where there is doubt: in 1,234, or in 1.234 if the same
call meets a decimal comma or it is from a table with semicolons. With EXACT, 19.99 is the ratio
1999/100 and not a float."
  (%check text stringp string)
  (let ((text (%text text)))
    (or (%parse-fixnum text)
        (if decimal
            (let ((mark (%decimal-mark decimal)))
              (or (%amount text mark exact) (%plain-number text mark exact)
                  (%not-a-number text nil)))
            (%guessed-number text exact)))))

(defun %decimal-mark (designator)
  (if (%memq designator '(#\. #\,))
      designator
      (%check-type (character designator) '(member #\. #\,))))

(defun %guessed-number (text exact)
  (let* ((comma (%amount text #\, exact))
         (point (or (%amount text #\. exact) (and (not comma) (%plain-number text #\. exact)))))
    (cond ((not (or point comma)) (%not-a-number text nil))
          ((not comma) (setq %*sure-point* (or %*sure-point* (find #\. text))))
          ((not point)
           (setq %*comma-number* text)
           (%refuse-mixed-marks))
          ((= point comma))
          ((%parse-float (%trim-blanks text))
           (setq %*point-number* text)
           (%refuse-mixed-marks))
          (t (%not-a-number text (list point comma))))
    (or point comma)))

(defun %refuse-mixed-marks ()
  (when (and %*comma-number* %*point-number*)
    (%fail '%simple-parse-error "~a" (%mixed-marks))))

(defun %mixed-marks ()
  (format nil "~s has a decimal comma, so the point in ~s may mark thousands. Pass :decimal #\\, ~
               or :decimal #\\. for each column." %*comma-number* %*point-number*))

(defun %not-a-number (text readings)
  (%fail '%simple-parse-error "~s is not a number~@[ for certain: pass :decimal #\\. to read ~
                               ~{~a, or :decimal #\\, to read ~a~}~]." text readings))

(defun %plain-number (text decimal exact)
  "Read TEXT as Lisp would, for the likes of 3/4, .5 and 1e6."
  (if (eq decimal #\,)
      (and (not (find #\. text)) (%plain-number (substitute #\. #\, text) #\. exact))
      ;; The machine's parser is the faster, but would make floats of 12. and of long integers.
      (let ((number (or (and (find #\. text) (not (%ends-with-p "." text)) (%parse-float text))
                        (%parse-number (%trim-blanks text) 10))))
        (if (and exact (floatp number)) (%exact-decimal text) number))))

(defun %exact-decimal (text)
  (ppcre:register-groups-bind (whole fraction power) ("([-+\\d]*)\\.?(\\d*)[a-zA-Z]?(.*)"
                                                      (%trim-blanks text))
    (* (parse-integer (%join whole fraction))
       (expt 10 (- (or (parse-integer power :junk-allowed t) 0) (length fraction))))))
