;;;; The text of the skills file, in the model's image. The agent hands the text over and takes it
;;;; back; only definitions that have changed are rewritten, so a person's edits stay as they are.

(defvar %*loaded* nil "The texts of the definitions that this image has loaded or saved.")
(defvar %*waiting* nil "The definitions yet to be loaded, each as (text . last-try-p).")

(defun %skip-comments (text i)
  (setq i (%skip-blanks text i (%size text)))
  (cond ((eq i (%size text)) i)
        ((eq (%ref text i) #\;) (%skip-comments text (or (%search %newline text i) (%size text))))
        ((and (eq (%ref text i) #\#) (< (+ i 1) (%size text)) (eq (%ref text (+ i 1)) #\|))
         (let ((end (%search "|#" text i)))
           (if end (%skip-comments text (+ end 2)) (%size text))))
        (t i)))

(defun %form-end (text start)
  "Return where the form at START ends, or NIL if it is broken."
  (let ((in (%input-stream text start)) (*read-suppress* t))
    (ignore-errors (read-preserving-whitespace in) (%stream-position in))))

(defun %pieces (text)
  "Cut TEXT into comments and forms by turns. A broken form ends before the next line with a (."
  (let ((i 0) (size (%size text)))
    (%collecting
      (%while (let ((start (%skip-comments text i)))
                (%collect (%slice text i start))
                (when (< start size)
                  (%collect (%slice text start (setq i (or (%form-end text start)
                                                           (%search (%join %newline "(") text start)
                                                           size))))))))))

(defun %piece-keys (text)
  "Return the keys of the definition in TEXT."
  (let ((*read-eval* nil) (*read-base* 10))
    (ignore-errors (%definition-keys (read-from-string text)))))

(defun %load-order (text)
  (cond ((some (lambda (start) (%starts-with-p start text))
               '("(defpara" "(defvar" "(setq" "(let")) 2)
        ((some (lambda (start) (%starts-with-p start text)) '("(defun" "(defmethod")) 1)
        (t 0)))

(defun %open-skills (text)
  "Queue the definitions in TEXT that are new to this image: macros and types, functions, values."
  (let ((new (loop for (nil form) on (%pieces text) by #'cddr
                   when (and form (not (member form %*loaded* :test #'equal))) collect form)))
    (dolist (form new)
      (push form %*loaded*)
      (when (or (%starts-with-p "(defparameter" form) (%starts-with-p "(defvar" form))
        (ignore-errors (%proclaim-special (read-from-string form t nil
                                                            :start (position #\Space form))))))
    (setq %*waiting* (mapcar #'list (stable-sort new #'< :key #'%load-order)))
    ""))

(defun %next-skill (text)
  "Return the start of the definition that %LOAD-SKILL will take, or nothing if there is none."
  (if %*waiting* (%clip (car (%split (caar %*waiting*) '(#\Newline))) 60) ""))

(defun %quietly (function)
  (let ((*standard-output* (make-broadcast-stream)) (%*source* nil))
    (funcall function)))

(defun %load-skill (text)
  "Run the next definition. One that fails may need a later one, so it gets a second try."
  (destructuring-bind (source &optional last-try-p) (pop %*waiting*)
    (let ((problem (%catch '%unhandled (let ((%*loading* t))
                                         (%quietly (lambda () (%each-form source 'eval)))))))
      (cond ((not problem) "")
            (last-try-p problem)
            (t (setq %*waiting* (append %*waiting* (list (list source t))))
               "")))))

(defun %settle-skills (text)
  "Note the sources of what was just loaded, which the file need not be told of."
  (dolist (record %*kept* "")
    (when (eq (%ref record 3) t)
      (%set record 3 (funcall (%ref record 2))))))

(defun %replay (source)
  "Run only the definitions among the forms of an old tool call."
  (labels ((definition-p (form)
             (and (consp form)
                  (or (%definer-p (car form))
                      (%memq (car form) '(fmakunbound makunbound))
                      (and (%memq (car form) '(setq setf)) (symbolp (second form))
                           (not (cdddr form))
                           (constantp (third form)))
                      (and (%memq (car form) '(let let*)) (cddr form)
                           (every #'definition-p (cddr form))))))
           (run (form)
             (cond ((and (consp form) (eq (car form) 'progn)) (mapc #'run (cdr form)))
                   ((definition-p form) (ignore-errors (eval form))))))
    (ignore-errors (%quietly (lambda () (%each-form source #'run))))
    ""))

;;; Saving

(defvar %*changes* nil "The records that differ from the file, each as (record source).")

(defun %find-changes (removals-only)
  (setq %*changes* nil)
  (when (eq (%size removals-only) 0)
    (dolist (record %*kept*)
      (let ((source (funcall (%ref record 2))))
        (unless (equal source (%ref record 3))
          (push (list record source) %*changes*)))))
  (if (or %*changes* %*dropped*) "changed" ""))

(defun %merge-changes (text)
  "Return the skills file TEXT with the changes made."
  (let* ((pieces (%pieces (if (eq (%size text) 0) %skills-heading text)))
         (places (loop for rest on (cdr pieces) by #'cddr
                       collect (cons rest (%piece-keys (car rest))))))
    (dolist (place places)
      (when (some (lambda (key) (some (lambda (it) (%drops-p it key)) %*dropped*)) (cdr place))
        (%set-car (car place) "")))
    (loop for (record source) in %*changes*
          for homes = (remove-if-not (lambda (place)
                                       (member (%ref record 0) (cdr place) :test #'equal))
                                     places)
          do (dolist (home homes)
               (%set-car (car home) ""))
             (cond ((member source pieces :test #'equal))
                   (homes (%set-car (car (car (last homes))) source))
                   (t (nconc pieces (list %newline source %newline))))
             (push source %*loaded*))
    (%apply '%join pieces)))

(defun %changes-saved (text)
  (loop for (record source) in %*changes* do (%set record 3 source))
  (setq %*dropped* nil)
  "")

(defconstant %skills-heading
    (%join ";;;; The agent's skills. Edit them freely: only a definition that changes is rewritten."
           %newline))
