;;;; The tool itself, in the model's image: source text in, printed result out.
;;;; Everything in this folder runs there. What is in agent/ runs in the agent's own image.

(defconstant %result-limit 16000 "The most characters of a result that the model is sent.")

(defvar %*source* nil "The top-level form being run, and its text if that is known: (form . text).")
(defvar %*last-output* "" "What the latest call printed, for when a limit stops it.")
(defvar %*failed* nil "Did the latest call end in an error?")

(defun %toplevel (source)
  "Run every form in SOURCE. Return what they printed, and then the last value or the error."
  (let* ((stream (%output-stream (%object t)))
         (*standard-output* stream) (*trace-output* stream) (*terminal-io* stream)
         (*query-io* stream) (*debug-io* stream) (%*operator* nil) (%*source* nil)
         (text nil)
         (problem (%protect (%catch '%unhandled (progn (setq text (%text-of (%run-source source) t))
                                                       nil))
                            (setq %*last-output* (%stream-buffer stream)))))
    (setq %*failed* problem)
    (%tool-result (if problem (%join "ERROR: " problem) text))))

(defun %stopped (message)
  (setq %*failed* t)
  (%tool-result (%join "ERROR: " message)))

(defun %failure (text)
  (if %*failed* "failed" ""))

(defun %tool-result (text)
  (let ((out %*last-output*))
    (setq %*last-output* "")
    (cond ((eq (%size out) 0) (%clip text %result-limit))
          (t (%share-limit out text)))))

(defun %share-limit (out text)
  (let* ((text (%clip text (max (%floor %result-limit 2) (- %result-limit (%size out)))))
         (out (%from (%clip out (max 2000 (- %result-limit (%size text)))) 0)))
    (%fresh-line out)
    (%add out text)))

(defun %clip (text limit)
  (if (> (%size text) limit)
      (%join (%slice text 0 limit) "... [" (%digits (- (%size text) limit)) " more characters cut]")
      text))

(defun %run-source (source)
  (if (%plain-source-p source)
      (%run-plain (%read (%join "(" source " )")))
      (%each-form source 'eval)))

(defun %run-plain (forms)
  (let ((value nil))
    (%while forms
      (setq %*source* (list (car forms)))
      (setq value (eval (car forms)))
      (setq forms (cdr forms)))
    value))

(defun %each-form (source function)
  "Call FUNCTION on each form in SOURCE, and return the last value."
  (let ((in (%input-stream source 0)) (start 0) (form nil) (value nil))
    (%while (not (eq (setq form (read-preserving-whitespace in nil in)) in))
      (setq %*source*
            (cons form (%slice source (%skip-comments source start) (%stream-position in))))
      (setq start (%stream-position in))
      (setq value (funcall function form)))
    value))

(defun %plain-source-p (source)
  "Is SOURCE balanced, and only names and small integers, which the kernel's reader knows?
A definition does not count: its text is kept, and only the library's reader can tell that."
  (let ((i -1) (depth (if (< (%size source) 10000) 0 -1)) (digits 0))
    (%while (and (>= depth 0) (< (setq i (+ i 1)) (%size source)))
      (let* ((char (%ref source i)) (code (%id char)))
        (cond ((and (>= code 48) (<= code 57))
               (when (> (setq digits (+ digits 1)) 18) (setq depth -1)))
              ((eq char #\() (setq depth (+ depth 1)))
              ((eq char #\)) (setq depth (- depth 1)))
              ((%memq char '(#\Space #\Newline #\+ #\- #\* #\< #\> #\=)))
              ((or (> digits 0) (< code 97) (> code 122)) (setq depth -1)))
        (when (or (< code 48) (> code 57))
          (setq digits 0))))
    (and (eq depth 0) (not (%search "(def" source 0)))))

;;; Error messages say what to change

(defun %error-message (condition)
  (let ((*print-readably* nil)
        (name (and (typep condition 'cell-error) (cell-error-name condition))))
    (format nil "~a~@[ (in ~{~a~^ or ~})~]~@[ ~a~]"
            condition
            (and (typep condition '(or type-error %argument-error)) (%suspects condition))
            (and (%namep name) (not (typep condition 'unbound-slot)) (%hint name)))))

(defun %suspects (condition)
  "Return the operators in the model's code that may have signalled CONDITION. Many are inlined as
the same primitive, and the library uses primitives too, so there can be more than one."
  (let* ((primitive (and (eq (car %*culprit*) condition) (cdr %*culprit*)))
         (code (cons (car %*source*) (%kept-forms)))
         (inlined (remove-if-not (lambda (name) (%mentions-p (list name) code nil))
                                 (%inlined-as (or primitive (and (typep condition 'type-error)
                                                                 (type-error-expected-type
                                                                  condition)))))))
    (or (remove-duplicates (append inlined (and %*operator* (list %*operator*))))
        (and primitive (list primitive)))))

(defun %inlined-as (primitive)
  (case (%first-atom primitive)
    ((car cdr) '(car cdr first second third fourth rest caar cadr cdar cddr caddr cdddr dolist pop))
    (+ '(+ 1+ incf))
    (- '(- 1- decf))
    (= '(= /= zerop))
    (< '(< minusp min dotimes))
    (> '(> plusp max))
    (logand '(logand logior logxor evenp oddp))
    (character '(aref char char-code char= char/= char< char> char<= char>=))
    ((array integer) '(aref svref char bit sbit))
    (hash-table '(gethash))
    (t (and primitive (not (find-class (%first-atom primitive) nil)) (atom primitive)
            (list primitive)))))

(defun %hint (name)
  (let ((namesake (find-if (lambda (other) (and (not (eq other name)) (string= other name)))
                           (mapcar #'first (%library-definitions)))))
    (cond ((%note name '%left-out))
          ((eq name '*input*) "No data was piped to the agent.")
          ((%expander name '(nil))
           "It names a macro; a function that uses it must be defined after it.")
          ((fboundp name) (format nil "It names a function: write #'~(~a~) or call it." name))
          (namesake (format nil "Did you mean ~s?" namesake))
          ((%locked-p name)
           (format nil "This Lisp does not support it; (apropos ~s) lists what there is."
                   (string-downcase (car (%split (string name) '(#\-) t))))))))
